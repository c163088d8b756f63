// Package ledger holds the messages between the end-to-end tests and the peer
// pod: what to send into a flow, and the record of what went in and came out.
package ledger

import (
	"net/http"
	"time"
)

// A Load is a run of numbered POST requests.
type Load struct {
	URL string
	// Body has each "{n}" replaced by the request's number.
	Body         string
	First, Count int
	// Clients share the requests, and each rests for Pause after one.
	Clients int
	Pause   time.Duration
	// Retry sends a request that failed once more, before it counts as failed.
	Retry bool
}

// A Ledger is all that a peer has sent and received.
type Ledger struct {
	// Acknowledged holds the numbers of the requests that the flow answered with 2xx.
	Acknowledged []int
	// Failed counts the others.
	Failed      int
	LastFailure string

	Received []Request
	// Abandoned counts the TLS handshakes that a client broke off, as it does on
	// a certificate that it does not trust.
	Abandoned int
}

// A Request is one that a flow made and the peer accepted.
type Request struct {
	Path   string
	Header http.Header
	Body   string
	// Issuer is the common name of the authority whose certificate the peer showed.
	Issuer string
}
