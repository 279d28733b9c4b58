local HIGH, LOW = Constant.HIGH, Constant.LOW

-- `priority` is HIGH or LOW. The default task's lists are named for users to push to.
local function list_key(task_id, domain, priority)
  if task_id == Constant.DEFAULT_TASK then return domain .. '.' .. priority end
  local prefix = priority == HIGH and DomainKey.HIGH_LIST or DomainKey.LOW_LIST
  return prefix .. task_id .. '/' .. domain
end
