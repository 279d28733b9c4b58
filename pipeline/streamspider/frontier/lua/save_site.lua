#!lua flags=no-cluster
-- Puts a site's rules in force, also for a round under way, and makes a new round due.
-- In: {name, text, id, every, timezone, fields, items}   Out: the version in force.
--@include base
local KEPT_VERSIONS = 20
local key, history = 'spider:schedule:' .. args.id, 'spider:site-versions:' .. args.name
local newest = call('LINDEX', history, 0)
local version = newest and cjson.decode(newest).version or 0
if call('HGET', 'spider:sites', args.name) == args.text then return version end

version = version + 1
call('HSET', 'spider:sites', args.name, args.text)
call('LPUSH', history, cjson.encode({ version = version, at = now, text = args.text }))
call('LTRIM', history, 0, KEPT_VERSIONS - 1)
call('DEL', 'spider:items:' .. args.id)
for _, item in ipairs(args.items) do call('RPUSH', 'spider:items:' .. args.id, item) end
call('HSET', key, 'every', args.every, 'timezone', args.timezone, 'version', version,
  'fields', cjson.encode(args.fields))
call('HSETNX', key, 'submitted', now)
call('HDEL', key, 'last_counts')
call('ZADD', 'spider:schedules', now, args.id)

local round = 'spider:task:' .. (call('HGET', key, 'round') or '')
if call('HEXISTS', round, 'state') == 1 and call('HEXISTS', round, 'finished') == 0 then
  call('HSET', round, 'options', args.fields.options, 'delay', args.fields.delay,
    'lanes', args.fields.lanes, 'max_pages', args.fields.max_pages, 'version', now)
end
return version
