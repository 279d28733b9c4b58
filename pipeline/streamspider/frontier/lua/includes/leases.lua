--@include gather
-- A lease is one string, so that a script reads or writes all of its leases in one command:
-- a head, its entries in MessagePack, and then the index of each entry that has been settled.
local HEAD, INDEX = '<ssssdddHHBI4c0', '<H'

local function lease_key(token) return 'spider:lease:' .. token end

-- `domain` is {name, lane, pool?, gap, steady?}, as from `survey`. The first `high` entries are
-- from the high list.
local function pack_lease(task_id, domain, era, entries, high, raw)
  local packed = cmsgpack.pack(entries)
  return struct.pack(HEAD, task_id, domain.name, domain.lane, domain.pool or '', domain.gap,
    domain.steady or -1, era, #entries, high, raw and 1 or 0, #packed, packed)
end

-- `lease[index]` is true once that entry is settled; `left` counts the others.
local function unpack_lease(token, key, text)
  local task_id, domain, lane, pool, gap, steady, era, size, high, raw, packed, after =
    struct.unpack(HEAD, text)
  local lease = {
    false, token = token, key = key, task = task_id, domain = domain, lane = lane,
    pool = pool ~= '' and pool, gap = gap, steady = steady, era = era, size = size, left = size,
    high = high, raw = raw == 1, packed = packed,
  }
  for at = after, #text, 2 do
    lease[struct.unpack(INDEX, text, at)], lease.left = true, lease.left - 1
  end
  return lease
end

local function pack_index(index) return struct.pack(INDEX, index) end

local function entry_of(lease, index)
  lease.entries = lease.entries or cmsgpack.unpack(lease.packed)
  return lease.entries[index]
end

-- Layout 1 kept a lease as a hash, from which settled entries were deleted.
local function upgrade_lease(key)
  local old, entries, settled = read_hash(key), {}, ''
  if not old.task then return nil end
  for index = 1, tonumber(old.size) do
    entries[index] = old[tostring(index)] or ''
    if not old[tostring(index)] then settled = settled .. pack_index(index) end
  end
  old.name = old.domain
  local text = pack_lease(old.task, old, old.era or 0, entries, old.high, old.raw) .. settled
  call('SET', key, text)
  return text
end

-- For each of these tokens its lease, or false if it is stale.
local function read_leases(tokens)
  local leases, keys = {}, {}
  for i = 1, #tokens do keys[i] = lease_key(tokens[i]) end
  for before = 0, #keys - 1, MOST_WORDS do
    local found = call('MGET', unpack(keys, before + 1, math.min(before + MOST_WORDS, #keys)))
    for i = before + 1, before + #found do
      if leases[tokens[i]] == nil then
        local text = found[i - before] or upgrade_lease(keys[i])
        leases[tokens[i]] = text and unpack_lease(tokens[i], keys[i], text) or false
      end
    end
  end
  return leases
end

local function read_lease(token) return read_leases({ token })[token] end
