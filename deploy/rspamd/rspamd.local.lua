-- Rspamd takes the score from the last "X-Spam-Status" in the answer, even inside another field,
-- so a sender could supply one. In lower case it is overlooked, and means the same to Siftline.
do
  local scanner = require("lua_scanners").spamassassin
  local check = scanner.check
  scanner.check = function(task, content, ...)
    return check(task, (tostring(content):gsub("X%-Spam%-Status", "x-spam-status")), ...)
  end
end
