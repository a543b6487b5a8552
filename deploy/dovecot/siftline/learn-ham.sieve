require ["copy", "environment", "imapsieve", "special-use", "variables", "vnd.dovecot.pipe"];

# Deleting spam, or sorting it within Junk, does not make it ham.
if environment :matches "imap.mailbox" "*" {
  set "folder" "${1}";
}
if anyof (
  specialuse_exists "${folder}" "\\Trash",
  specialuse_exists "${folder}" "\\Junk",
  string :matches "${folder}" ["*Trash*", "*Deleted*", "*Junk*", "Spam", "INBOX?Spam"]
) {
  stop;
}

if environment :matches "imap.user" "*" {
  pipe :copy "learn" ["ham", "${1}"];
}
