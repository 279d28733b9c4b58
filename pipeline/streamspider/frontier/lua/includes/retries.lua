--@include base
-- Beside a task's retries lies an index of them by domain, for people to read. Its members all
-- have the score 0, and sort as "<domain> <when it is due> <serial>".
local function index_retry(id, domain, due, serial)
  call('ZADD', DomainKey.RETRY_DOMAINS .. id, 0, string.format('%s %013d %012d', domain, due, serial))
end

-- Retries leave in the index's order, so this also drops what a worker without an index has left.
local function unindex_retry(id, domain, due, serial)
  call('ZREMRANGEBYLEX', DomainKey.RETRY_DOMAINS .. id, '[' .. domain .. ' ',
    string.format('[%s %013d %012d', domain, due, serial))
end

-- How many retries the task has on the domain, and when the first is due.
local function retries_of(id, domain)
  local key, from, to = DomainKey.RETRY_DOMAINS .. id, '[' .. domain .. ' ', '(' .. domain .. '!'
  local first = call('ZRANGE', key, from, to, 'BYLEX', 'LIMIT', 0, 1)[1]
  if not first then return 0 end
  return call('ZLEXCOUNT', key, from, to), tonumber(first:match(' (%d+) '))
end
