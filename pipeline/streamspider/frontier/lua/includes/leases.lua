--@include gather
-- A lease is one string, so that a script reads or writes all of its leases in one command:
-- a head, its entries in MessagePack, and then the index of each entry that has been settled.
local HEAD, INDEX = '<ssssdddHHBI4c0', '<H'
local LEFT_DOMAIN = 0 -- among those indexes: it has given its domain back early

local function lease_key(token) return DomainKey.LEASE .. token end

-- `domain` is {name, connection, pool?: its shared suffix, delay, known_crawl_delay?}, as turn.lua
-- reads it. The first `high` entries are from the high list. `restarted` is when Redis last did.
local function pack_lease(task_id, domain, restarted, entries, high, by_hand)
  local packed = cmsgpack.pack(entries)
  return struct.pack(HEAD, task_id, domain.name, domain.connection, domain.pool or '', domain.delay,
    domain.known_crawl_delay or -1, restarted, #entries, high, by_hand and 1 or 0, #packed, packed)
end

-- `lease[index]` is true once that entry is settled; `left` counts the others.
local function unpack_lease(token, key, text)
  local task_id, domain, connection, suffix, delay, known_crawl_delay, restarted, size, high,
    by_hand, packed, after = struct.unpack(HEAD, text)
  local lease = {
    false, token = token, key = key, task = task_id, domain = domain, connection = connection,
    suffix = suffix ~= '' and suffix, delay = delay, known_crawl_delay = known_crawl_delay,
    restarted = restarted, size = size, left = size, high = high, by_hand = by_hand == 1,
    packed = packed,
  }
  for at = after, #text, 2 do
    local index = struct.unpack(INDEX, text, at)
    if index == LEFT_DOMAIN then
      lease.has_left = true
    else
      lease[index], lease.left = true, lease.left - 1
    end
  end
  return lease
end

local function pack_index(index) return struct.pack(INDEX, index) end

local function entry_of(lease, index)
  lease.entries = lease.entries or cmsgpack.unpack(lease.packed)
  return lease.entries[index]
end

-- For each of these tokens its lease, or false if it is stale.
local function read_leases(tokens)
  local leases, keys = {}, {}
  for i = 1, #tokens do keys[i] = lease_key(tokens[i]) end
  for before = 0, #keys - 1, MOST_WORDS do
    local found = call('MGET', unpack(keys, before + 1, math.min(before + MOST_WORDS, #keys)))
    for i = before + 1, before + #found do
      if leases[tokens[i]] == nil then
        local text = found[i - before]
        leases[tokens[i]] = text and unpack_lease(tokens[i], keys[i], text) or false
      end
    end
  end
  return leases
end

local function read_lease(token) return read_leases({ token })[token] end
