// Custom-worker is the millrace command with two more components.
package main

import (
	"example.com/custom-worker/pseudonym"

	"millrace.dev/millrace"
)

func main() { millrace.Main(pseudonym.Pseudonymize, pseudonym.HMACPseudonyms) }
