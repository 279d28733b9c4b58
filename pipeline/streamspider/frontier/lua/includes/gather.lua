--@include base
-- One command for many leases: their arguments are gathered in a list, and sent together.
local MOST_WORDS = 1000 -- even, and well within what `unpack` takes

-- Does nothing if there are no words.
local function send(command, key, words)
  for from = 1, #words, MOST_WORDS do
    local to = math.min(from + MOST_WORDS - 1, #words)
    if key then
      call(command, key, unpack(words, from, to))
    else
      call(command, unpack(words, from, to))
    end
  end
end

local function append(list, more)
  for i = 1, #more do list[#list + 1] = more[i] end
  return list
end
