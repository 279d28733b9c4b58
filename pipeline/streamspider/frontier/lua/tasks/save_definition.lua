#!lua flags=no-cluster
-- Puts a repeating task's definition in force, also for a round under way, and makes a new
-- round due. `texts` is the hash that holds it under `name`; `versions` is a list.
-- With `replaces`, only if that version is in force, where 0 means none. What earlier rounds have
-- counted stays, but for `outdated`: the names to drop from each record of them.
-- In: {id, text, texts, name, versions, seeds, fields, every, timezone, note, replaces?,
--      outdated: {last_counts, last_round}}
-- Out: {1 or 0 for whether the text is in force, the version in force}
--@include lifecycle
local KEPT_VERSIONS = 20
local key, history = TaskKey.SCHEDULE .. args.id, args.versions
local newest = call('LINDEX', history, 0)
local version = newest and cjson.decode(newest).version or 0
local text = call('HGET', args.texts, args.name)
local in_force = text and version or 0
if args.replaces and args.replaces ~= in_force then return { 0, in_force } end
if text == args.text then return { 1, version } end

version = version + 1
call('HSET', args.texts, args.name, args.text)
call('LPUSH', history, cjson.encode({ version = version, at = now, text = args.text }))
call('LTRIM', history, 0, KEPT_VERSIONS - 1)
call('DEL', TaskKey.SEEDS .. args.id)
for _, seed in ipairs(args.seeds) do call('RPUSH', TaskKey.SEEDS .. args.id, seed) end
call('HSET', key, 'every', args.every, 'timezone', args.timezone, 'version', version,
  'fields', cjson.encode(args.fields), 'note', args.note)
call('HSETNX', key, 'submitted', now)
for record, names in pairs(args.outdated) do
  local kept = call('HGET', key, record)
  if kept then
    local counts = cjson.decode(kept)
    for _, name in ipairs(names) do counts[name] = nil end
    call('HSET', key, record, cjson.encode(counts))
  end
end
call('ZADD', TaskKey.SCHEDULES, now, args.id)

local round = TaskKey.TASK .. (call('HGET', key, 'round') or '')
if call('HEXISTS', round, 'state') == 1 and call('HEXISTS', round, 'finished') == 0 then
  call('HSET', round, 'options', args.fields.options, 'delay', args.fields.delay,
    'lanes', args.fields.lanes, 'max_pages', args.fields.max_pages)
  new_version(round)
end
return { 1, version }
