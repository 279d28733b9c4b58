#!lua flags=allow-oom,no-cluster
-- Run on each new connection: checks the user's permissions, records the format, and notices that
-- Redis has restarted.
-- In: {run_id}   Out: the stored format.
--@include restarts
-- A script that is refused half-way keeps what it has written, so try a command of each kind first.
local key = 'example.com.' .. Constant.HIGH
for _, command in ipairs({
  { 'LPOP', key }, { 'RPUSH', key, '' }, { 'SADD', key, '' }, { 'ZADD', key, '0', '' },
  { 'HSET', key, '', '' }, { 'MSET', key, '' }, { 'XADD', key, '*', '', '' }, { 'UNLINK', key },
}) do
  if redis.acl_check_cmd and not redis.acl_check_cmd(unpack(command)) then
    return redis.error_reply('NOPERM it may not run ' .. command[1] .. ' on all keys')
  end
end

local format = call('GET', ServerKey.FORMAT)
if not format then
  format = Constant.FORMAT
  call('SET', ServerKey.FORMAT, format)
end
local is_known = format == Constant.FORMAT or format == Constant.OLDER_FORMAT
if is_known and call('HGET', ServerKey.STATE, 'run_id') ~= args.run_id then
  call('HSET', ServerKey.STATE, 'run_id', args.run_id)
  if call('ZCARD', ServerKey.WORKERS) > 0 then note_restart() end
end
return format
