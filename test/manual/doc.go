// Package manual tests the README and the pages under docs, so that they stay true.
//
// Links must resolve. A yaml block must validate: if it is part of a flow, it is laid over
// context/PAGE.yaml of testdata/files.txtar, where there is one. The sh and console blocks of a page
// run in order, in a folder that holds the other files of that archive, and testdata/commands.bash
// says what each program does there. A block whose first line is a comment with a file's name, as in
// "# Shout.py", is that file.
package manual
