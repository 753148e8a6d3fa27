-- The subcommands of :Byline.
local byline = require('byline')
local program = require('byline.program')
local windows = require('byline.windows')

local M = {}

local NOT_ATTACHED = 'not attached to this buffer. See :checkhealth byline'

---@param message string
local function warn(message)
  vim.notify('byline: ' .. message, vim.log.levels.WARN)
end

---@param method string
---@param params table|fun(client: vim.lsp.Client): table
---@param on_result fun(result: any, client: vim.lsp.Client)?
local function request(method, params, on_result)
  local client = byline.client()
  if not client then
    return warn(NOT_ATTACHED)
  end
  client:request(method, type(params) == 'function' and params(client) or params, function(failure, result)
    if failure then
      warn(failure.message)
    elseif on_result then
      on_result(result, client)
    end
  end)
end

---@param client vim.lsp.Client
---@return lsp.TextDocumentPositionParams
local function cursor(client)
  return vim.lsp.util.make_position_params(0, client.offset_encoding)
end

---@param place lsp.TextDocumentPositionParams? The cursor by default
function M.explain_at(place)
  request('byline/explain', place or cursor, function(explanation)
    windows.float(explanation.markdown)
  end)
end

---@type table<string, fun(args: string[])>
local subcommands = {}

function subcommands.explain()
  M.explain_at()
end

function subcommands.who()
  request('byline/explain', cursor, function(explanation, client)
    local choices = vim.list_extend(explanation.authors, {
      { name = 'None of these', probability = explanation.noneOfThese },
    })
    vim.ui.select(choices, {
      prompt = ('Whose code %s reads like'):format(explanation.title),
      format_item = function(author)
        local gallery = type(author.gallery) == 'string' and (' (gallery %s)'):format(author.gallery) or ''
        return ('%3.0f%%  %s%s'):format(100 * author.probability, author.name, gallery)
      end,
    }, function(author)
      if author and type(author.example) == 'table' then
        windows.beside(client, author.example)
      end
    end)
  end)
end

function subcommands.source()
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return vim.tbl_get(action, 'command', 'command') == 'byline.openSource'
    end,
  })
end

function subcommands.authors()
  request('byline/authors', vim.lsp.util.make_text_document_params(), function(authors)
    local lines = {}
    for _, author in ipairs(authors) do
      local standing = author.established and '' or ', not yet established'
      local plural = author.units == 1 and '' or 's'
      table.insert(lines, ('%s (%d unit%s%s)'):format(author.name, author.units, plural, standing))
      for _, habit in ipairs(author.habits) do
        table.insert(lines, '    ' .. habit)
      end
    end
    if #lines == 0 then
      return warn('no authors are known yet. See :Byline status')
    end
    windows.scratch(lines)
  end)
end

function subcommands.compare(paths)
  local current = vim.api.nvim_buf_get_name(0)
  if #paths == 0 then
    return warn('usage: :Byline compare {path}...')
  elseif current == '' or vim.bo.modified then
    return warn('save the file first: byline compares files on disk')
  end
  program.run({ 'compare', '--', current, unpack(vim.tbl_map(vim.fs.normalize, paths)) }, nil, function(output)
    windows.scratch(vim.split(output, '\n', { trimempty = true }))
  end)
end

function subcommands.enrol(args)
  if #args < 2 then
    return warn('usage: :Byline enrol {name} {folder} [options]')
  end
  program.run({ 'gallery', 'add', args[1], vim.fs.normalize(args[2]), unpack(args, 3) }, nil, function()
    vim.notify('byline now knows the gallery ' .. args[1])
  end)
end

function subcommands.rebuild()
  request('workspace/executeCommand', { command = 'byline.rebuildIndex' })
end

function subcommands.report()
  local settings = vim.tbl_get(vim.lsp.config.byline, 'settings', 'byline') or {}
  local args = { settings.scope == 'all' and 'audit' or 'check', '--format', 'html' }
  if args[1] == 'check' and (settings.base or '') ~= '' then
    table.insert(args, '--base=' .. settings.base)
  end
  program.run(args, (byline.status() or {}).root, function(html)
    local path = vim.fn.tempname() .. '.html'
    vim.fn.writefile(vim.split(html, '\n'), path)
    local _, failure = vim.ui.open(path)
    if failure then
      warn(('found no browser. The report is %s'):format(path))
    end
  end)
end

function subcommands.status()
  vim.notify('byline: ' .. (byline.status() or { message = NOT_ATTACHED }).message)
end

---@return string[]
local function names()
  return vim.fn.sort(vim.tbl_keys(subcommands))
end

---@param args string[]
function M.run(args)
  local subcommand = subcommands[args[1] or 'status']
  if not subcommand then
    return warn(('unknown command %q. Try %s'):format(args[1], table.concat(names(), ', ')))
  end
  subcommand(vim.list_slice(args, 2))
end

---@param word string The argument being typed
---@param line string
---@return string[]
function M.complete(word, line)
  if line:match('B%a*%s+%S+%s') then
    return vim.tbl_map(vim.fn.fnameescape, vim.fn.getcompletion(word, 'file'))
  end
  return vim.tbl_filter(function(name)
    return vim.startswith(name, word)
  end, names())
end

return M
