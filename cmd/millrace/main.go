// Millrace is the command line and the worker.
package main

import "millrace.dev/millrace"

func main() { millrace.Main() }
