// Package kill checks the real binary against a ledger while killing it, over and
// over, with SIGKILL. "make integration" does so a few times; for a long run:
//
//	go test -tags integration -v ./test/kill -kills 200
package kill
