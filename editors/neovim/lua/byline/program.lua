-- Finds the byline program and runs its subcommands.
local M = {}

local FOUND_SOMETHING = 1

---@return string
function M.path()
  return vim.g.byline_path and vim.fs.normalize(vim.g.byline_path) or 'byline'
end

---The program that the server runs as, which `cmd` in the user's own configuration may have changed.
---@return string
function M.configured()
  local command = (vim.lsp.config.byline or {}).cmd
  return type(command) == 'table' and command[1] or M.path()
end

---Runs a subcommand in the background. A failure is shown to the user.
---@param args string[]
---@param cwd string?
---@param on_output fun(stdout: string)
function M.run(args, cwd, on_output)
  local finish = vim.schedule_wrap(function(result)
    if result.code > FOUND_SOMETHING or result.signal ~= 0 then
      vim.notify(('byline %s failed: %s'):format(args[1], vim.trim(result.stderr)), vim.log.levels.ERROR)
    else
      on_output(result.stdout)
    end
  end)
  if not pcall(vim.system, { M.configured(), unpack(args) }, { cwd = cwd, text = true }, finish) then
    vim.notify(('byline: cannot run %s. See :checkhealth byline'):format(M.configured()), vim.log.levels.ERROR)
  end
end

return M
