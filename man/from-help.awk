# Turns the command's --help into a man page, so that the two can't differ. Set `name` and `summary`.
function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    return "\\&" text
}

NR == 1 {
    print ".TH " toupper(name) " 1 \"\" pm_mpi"
    print ".SH NAME\n" name " \\- " summary
    print ".SH SYNOPSIS\n" escaped(substr($0, length("Usage: ") + 1)) "\n.SH DESCRIPTION"
    next
}
/^[A-Z][a-z]*:$/ {
    section = toupper(substr($0, 1, length($0) - 1))
    print ".SH " section
    next
}
/^$/ { next }
section == "EXAMPLES" { print ".PP\n.nf\n" escaped(substr($0, 3)) "\n.fi"; next }
section && match($0, /^  [^ ]+( [^ ]+)*  +/) {
    term = substr($0, 3, RLENGTH - 2)
    sub(/ +$/, "", term)
    print ".TP\n\\fB" escaped(term) "\\fR\n" escaped(substr($0, RLENGTH + 1))
    next
}
{ sub(/^ +/, ""); print escaped($0) }
END {
    print ".SH EXIT STATUS\n0, 1 for a failure, or 2 for wrong usage. \\fBpm\\-mpi run\\fR gives the program's own."
    print ".SH SEE ALSO\n" (name == "pm-mpi" ? "The page of each command, such as \\fBpm\\-mpi\\-report\\fR(1)." : "\\fBpm\\-mpi\\fR(1)")
}
