#!lua flags=allow-oom,no-cluster
-- Gives the page log a name if it has none, by which readers notice that Redis was wiped.
-- In: {name, newest}   Out: {now, its name, pages ever logged, {oldest entry}, {newest entries}}
--@include base
call('HSETNX', 'spider:state', 'log', args.name)
local state = call('HMGET', 'spider:state', 'log', 'logged')
return {
  now, state[1], tonumber(state[2] or 0),
  call('XRANGE', 'spider:log', '-', '+', 'COUNT', 1),
  call('XREVRANGE', 'spider:log', '+', '-', 'COUNT', args.newest),
}
