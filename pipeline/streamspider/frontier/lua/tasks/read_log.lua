#!lua flags=no-writes,no-cluster
-- Reads the page log and the clock together: no page will be logged before that time.
-- In: {first, count}   Out: {now, the log's name, {oldest entry}, {entries from `first` on}}
--@include base
return {
  now, call('HGET', ServerKey.STATE, 'log') or '',
  call('XRANGE', TaskKey.PAGE_LOG, '-', '+', 'COUNT', 1),
  call('XRANGE', TaskKey.PAGE_LOG, args.first, '+', 'COUNT', args.count),
}
