-- Read by vim.lsp.enable('byline'). Override any field with vim.lsp.config('byline', {...}).

---@type vim.lsp.Config
return {
  cmd = { require('byline.program').path(), 'lsp' },
  filetypes = { 'cpp', 'java', 'python' },
  root_markers = { '.git', 'byline.toml' },
  settings = { byline = vim.empty_dict() },

  before_init = function(params, config)
    params.initializationOptions = { settings = config.settings.byline, status = true }
  end,

  handlers = {
    ['byline/status'] = function(_, status)
      require('byline').set_status(status)
    end,
  },

  commands = {
    ['byline.explain'] = function(command)
      require('byline.commands').explain_at(command.arguments[1])
    end,
    ['byline.openSource'] = function(command, context)
      require('byline.windows').beside(vim.lsp.get_client_by_id(context.client_id), command.arguments[1].source)
    end,
  },
}
