#!lua flags=allow-oom,no-cluster
-- Finds the lists that users pushed to by hand: those announced in `spider:domains`, and,
-- by a slow walk over all keys, those that were not.
-- In: {cursor}   Out: {the walk's next cursor, whether announcements are left}
--@include enqueue
local WATCH = 60 * 1000
local task = get_task('default')

claim('spider:domains', 'set')
claim('spider:seeds', 'list')
claim('spider:inbox', 'list')

local function found(domain)
  if call('EXISTS', domain .. '.higher', domain .. '.lower') == 0 then return false end
  call('HSETNX', 'spider:task-domains:default', domain, '')
  if task.active then wake(task, domain) end
  return true
end

local function is_name(domain) return domain:match('^[^%s%c]+$') and domain:sub(1, 7) ~= 'spider:' end

for _, domain in ipairs(call('SPOP', 'spider:domains', 500)) do
  if not is_name(domain) then
    set_aside('spider:domains', 'not a domain name', domain)
  elseif not found(domain) then
    -- The SADD may have come before its LPUSH.
    call('ZADD', 'spider:expected', now + WATCH, domain)
  end
end
call('ZREMRANGEBYSCORE', 'spider:expected', 0, now)
for _, domain in ipairs(call('ZRANDMEMBER', 'spider:expected', 500)) do
  if found(domain) then call('ZREM', 'spider:expected', domain) end
end

local page = call('SCAN', args.cursor, 'MATCH', '*.[hl][io][gw]*er', 'COUNT', 1000, 'TYPE', 'list')
for _, key in ipairs(page[2]) do
  local domain = key:match('^(.*)%.higher$') or key:match('^(.*)%.lower$')
  -- Another program's list with such a name is left alone.
  if domain and is_name(domain) and (call('LINDEX', key, 0) or ''):find('[%w]%.[%w]') then
    found(domain)
  end
end
return { page[1], call('EXISTS', 'spider:domains') }
