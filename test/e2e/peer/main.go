// Peer stands at both ends of a flow in the end-to-end tests. It records what
// arrives over HTTPS on port 8443, and sends numbered requests from inside the
// cluster, so that they take a real client's path through DNS and the Service.
//
// Tests drive it on port 8080:
//
//	POST /send          start a ledger.Load in the background
//	POST /stop          end the loads, and wait for their last requests
//	POST /refuse        answer 503 on port 8443, so that data backs up in the flow
//	POST /accept        answer 200 again
//	POST /hangup        close each connection on port 8443 after one request
//	POST /receive       as port 8443, without TLS
//	GET  /ledger        the ledger.Ledger so far
package main

import (
	"crypto/tls"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"millrace.dev/millrace/test/e2e/ledger"
)

// maxLoadTime ends a load that no test stops.
const maxLoadTime = 10 * time.Minute

type peer struct {
	refusing  atomic.Bool
	hangingUp atomic.Bool
	stopping  atomic.Bool
	loads     sync.WaitGroup

	mu     sync.Mutex
	ledger ledger.Ledger
	// issuer is that of the certificate that was shown last.
	issuer string
}

func main() {
	var p peer
	control := http.NewServeMux()
	control.HandleFunc("POST /send", p.send)
	control.HandleFunc("POST /stop", p.stop)
	control.HandleFunc("POST /refuse", func(http.ResponseWriter, *http.Request) { p.refusing.Store(true) })
	control.HandleFunc("POST /accept", func(http.ResponseWriter, *http.Request) { p.refusing.Store(false) })
	control.HandleFunc("POST /hangup", func(http.ResponseWriter, *http.Request) { p.hangingUp.Store(true) })
	control.HandleFunc("POST /receive", p.receive)
	control.HandleFunc("GET /ledger", p.report)

	go func() { log.Fatal(http.ListenAndServe(":8080", control)) }()
	server := &http.Server{
		Addr: ":8443", Handler: http.HandlerFunc(p.receive), ErrorLog: log.New(&p, "", 0),
		TLSConfig: &tls.Config{GetCertificate: p.certificate, SessionTicketsDisabled: true},
	}
	log.Fatal(server.ListenAndServeTLS("", ""))
}

// certificate reads the file for each handshake, so that a test can replace it.
func (p *peer) certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	both, err := os.ReadFile("/tls/server.pem")
	if err != nil {
		return nil, err
	}
	certificate, err := tls.X509KeyPair(both, both)
	if err == nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.issuer = certificate.Leaf.Issuer.CommonName
	}
	return &certificate, err
}

// Write takes the server's log, which alone tells of a failed handshake.
func (p *peer) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "remote error: tls:") {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.ledger.Abandoned++
	}
	return os.Stderr.Write(line)
}

func (p *peer) receive(w http.ResponseWriter, r *http.Request) {
	if p.hangingUp.Load() {
		w.Header().Set("Connection", "close")
	}
	body, err := io.ReadAll(r.Body)
	if err != nil || p.refusing.Load() {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ledger.Received = append(p.ledger.Received, ledger.Request{Path: r.URL.Path, Header: r.Header, Body: string(body), Issuer: p.issuer})
}

func (p *peer) report(w http.ResponseWriter, _ *http.Request) {
	p.mu.Lock()
	soFar := p.ledger // Its lists only grow, so a shallow copy is a snapshot.
	p.mu.Unlock()
	if err := json.NewEncoder(w).Encode(soFar); err != nil {
		log.Print(err)
	}
}

func (p *peer) send(w http.ResponseWriter, r *http.Request) {
	var load ledger.Load
	if err := json.NewDecoder(r.Body).Decode(&load); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	deadline := time.Now().Add(maxLoadTime)
	var sent atomic.Int64
	for range load.Clients {
		p.loads.Go(func() {
			for !p.stopping.Load() && time.Now().Before(deadline) {
				n := int(sent.Add(1))
				if n > load.Count {
					return
				}
				p.post(load, load.First+n-1)
				time.Sleep(load.Pause)
			}
		})
	}
}

func (p *peer) stop(http.ResponseWriter, *http.Request) {
	p.stopping.Store(true)
	p.loads.Wait()
	p.stopping.Store(false)
}

// loader gives up soon on an address with no pod, and waits longer for an answer, which a busy disk can delay.
var loader = http.Client{
	Transport: &http.Transport{DialContext: (&net.Dialer{Timeout: 3 * time.Second}).DialContext},
	Timeout:   15 * time.Second,
}

// attempt sends request number n, and returns why it was not acknowledged.
func attempt(load ledger.Load, n int) (failure string) {
	body := strings.ReplaceAll(load.Body, "{n}", strconv.Itoa(n))
	response, err := loader.Post(load.URL, "application/json", strings.NewReader(body))
	if err != nil {
		return err.Error()
	}
	response.Body.Close()
	if response.StatusCode/100 != 2 {
		return response.Status
	}
	return ""
}

// post retries only if asked to, since that could hide the loss of the first copy.
func (p *peer) post(load ledger.Load, n int) {
	failure := attempt(load, n)
	if failure != "" && load.Retry {
		failure = attempt(load, n)
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if failure != "" {
		p.ledger.Failed++
		p.ledger.LastFailure = failure
		return
	}
	p.ledger.Acknowledged = append(p.ledger.Acknowledged, n)
}
