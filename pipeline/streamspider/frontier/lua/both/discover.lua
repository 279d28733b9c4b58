#!lua flags=allow-oom,no-cluster
-- Finds the lists that users pushed to by hand: those whose domain they announced, and,
-- by a slow walk over all keys, those that were not.
-- In: {cursor}   Out: {the walk's next cursor, whether announcements are left}
--@include enqueue
local WATCH = 60 * 1000
local task = get_task(Constant.DEFAULT_TASK)

claim(DomainKey.PUSHED_DOMAINS, 'set')
claim(TaskKey.PUSHED_URLS, 'list')
claim(TaskKey.INBOX, 'list')

local function found(domain)
  if call('EXISTS', domain .. '.' .. HIGH, domain .. '.' .. LOW) == 0 then return false end
  call('HSETNX', DomainKey.TASK_DOMAINS .. task.id, domain, '')
  if task.active then wake(task, domain) end
  return true
end

local function is_name(domain)
  return domain:match('^[^%s%c]+$') and domain:find(Constant.KEY_PREFIX, 1, true) ~= 1
end

for _, domain in ipairs(call('SPOP', DomainKey.PUSHED_DOMAINS, 500)) do
  if not is_name(domain) then
    set_aside(DomainKey.PUSHED_DOMAINS, 'not a domain name', domain)
  elseif not found(domain) then
    -- The SADD may have come before its LPUSH.
    call('ZADD', DomainKey.EXPECTED, now + WATCH, domain)
  end
end
call('ZREMRANGEBYSCORE', DomainKey.EXPECTED, 0, now)
for _, domain in ipairs(call('ZRANDMEMBER', DomainKey.EXPECTED, 500)) do
  if found(domain) then call('ZREM', DomainKey.EXPECTED, domain) end
end

local page = call('SCAN', args.cursor, 'MATCH', '*.[hl][io][gw]*er', 'COUNT', 1000, 'TYPE', 'list')
for _, key in ipairs(page[2]) do
  local domain = key:match('^(.*)%.' .. HIGH .. '$') or key:match('^(.*)%.' .. LOW .. '$')
  -- Another program's list with such a name is left alone.
  if domain and is_name(domain) and (call('LINDEX', key, 0) or ''):find('[%w]%.[%w]') then
    found(domain)
  end
end
return { page[1], call('EXISTS', DomainKey.PUSHED_DOMAINS) }
