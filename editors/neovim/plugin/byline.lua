vim.api.nvim_create_user_command('Byline', function(call)
  require('byline.commands').run(call.fargs)
end, {
  nargs = '*',
  desc = 'Ask byline about the current file',
  complete = function(word, line)
    return require('byline.commands').complete(word, line)
  end,
})
