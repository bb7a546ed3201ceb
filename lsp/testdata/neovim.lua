-- Opens a file with the configuration from docs/editors.md, and prints what a user would see as JSON.
local configuration, file = arg[1], arg[2]
vim.cmd('filetype on')
dofile(configuration)
vim.cmd.edit(vim.fn.fnameescape(file))
local buffer = vim.api.nvim_get_current_buf()

local function wait(what, condition)
  assert(vim.wait(30000, condition, 10), 'no ' .. what .. ' came')
end

local seen = { hints = {} }

wait('hints', function() return #vim.lsp.inlay_hint.get({ bufnr = buffer }) > 0 end)
for _, item in ipairs(vim.lsp.inlay_hint.get({ bufnr = buffer })) do
  local at = item.inlay_hint.position
  local line = vim.api.nvim_buf_get_lines(buffer, at.line, at.line + 1, true)[1]
  seen.hints[line:sub(1, at.character)] = item.inlay_hint.label
end

wait('warning', function() return #vim.diagnostic.get(buffer) > 0 end)
local warning = vim.diagnostic.get(buffer)[1]
seen.code, seen.line = warning.code, warning.lnum + 1

vim.fn.search('\\$a')
vim.lsp.buf.hover()
wait('hover', function() return vim.b[buffer].lsp_floating_preview ~= nil end)
local popup = vim.api.nvim_win_get_buf(vim.b[buffer].lsp_floating_preview)
seen.hover = table.concat(vim.api.nvim_buf_get_lines(popup, 0, -1, true), '\n')

vim.api.nvim_win_set_cursor(0, { seen.line, 0 })
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.title:find('^Ignore') ~= nil end })
wait('end to the warning', function() return #vim.diagnostic.get(buffer) == 0 end)
seen.fixed = vim.api.nvim_buf_get_lines(buffer, seen.line - 1, seen.line, true)[1]

local client = vim.lsp.get_clients({ name = 'zvalens' })[1]
client:stop()
wait('exit', function() return #vim.lsp.get_clients() == 0 end)
io.stdout:write(vim.json.encode(seen))
