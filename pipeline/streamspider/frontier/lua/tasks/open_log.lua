#!lua flags=allow-oom,no-cluster
-- Gives the page log a name if it has none, by which readers notice that Redis was wiped.
-- In: {name, newest}   Out: {now, its name, pages ever logged, {oldest entry}, {newest entries}}
--@include base
call('HSETNX', ServerKey.STATE, 'log', args.name)
local state = call('HMGET', ServerKey.STATE, 'log', 'logged')
return {
  now, state[1], tonumber(state[2] or 0),
  call('XRANGE', TaskKey.PAGE_LOG, '-', '+', 'COUNT', 1),
  call('XREVRANGE', TaskKey.PAGE_LOG, '+', '-', 'COUNT', args.newest),
}
