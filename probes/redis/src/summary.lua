-- Sums up one page of keys by their prefix. Returns the cursor, then for each prefix its name, its
-- number of keys, their digest, and the first keys.
local page = redis.call('SCAN', ARGV[1], 'COUNT', 5000)
local groups, result = {}, { page[1] }
for _, key in ipairs(page[2]) do
  local prefix = key:match('^[%a_.-]*:') or (#key <= 32 and not key:find('%d') and key) or ''
  local group = groups[prefix]
  if not group then
    group = { prefix, 0, 0, {} }
    groups[prefix] = group
    result[#result + 1] = group
  end
  -- Counting a HyperLogLog keeps the result in its header.
  local is_counter = redis.pcall('GETRANGE', key, 0, 3) == 'HYLL'
  local value = is_counter and redis.call('GETRANGE', key, 16, -1) or redis.call('DUMP', key) or ''
  local state = key .. (redis.call('PTTL', key) == -1 and '=' or '~') .. value
  group[2] = group[2] + 1
  group[3] = group[3] + tonumber(redis.sha1hex(state):sub(1, 8), 16)
  if group[2] <= tonumber(ARGV[2]) then
    group[4][group[2]] = key
  end
end
return result
