// Package ui serves a live, read-only canvas of flows to the user's browser.
//
// The page, in web, is plain JavaScript modules that poll a small JSON API, which
// in turn asks a flow's [admin.Crew]. That API shows FlowFiles, so three things
// keep it to the one user: it listens on loopback; it answers only to loopback's
// names, which defeats DNS rebinding; and each call carries a token that is made
// at launch. The token travels in the address's fragment and then in a header,
// never in a cookie, which a browser would also send to other local ports.
package ui

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"millrace.dev/millrace/runtime/admin"
)

//go:embed web/*.html web/*.css web/*.js web/*.svg
var files embed.FS

// A Source is the flows that can be shown. It must be safe for concurrent use.
type Source interface {
	Flows(ctx context.Context) ([]string, error)
	// Crew returns the workers that a flow has now. The name is as the browser sent it.
	Crew(ctx context.Context, flow string) (admin.Crew, error)
}

// A Server is a canvas that is being served.
type Server struct {
	// URL opens it. Whoever has it, on this machine, can read the flows' data.
	URL    string
	server *http.Server
}

// Serve starts serving on a loopback port, or on any free one if port is 0.
func Serve(source Source, port int) (*Server, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return nil, fmt.Errorf("serve the canvas: %w", err)
	}
	token := rand.Text()
	page, _ := fs.Sub(files, "web") // the name is valid
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))
	mux.Handle("GET /api/", requireToken(token, api(source)))
	s := &Server{
		URL:    fmt.Sprintf("http://%s/#token=%s", listener.Addr(), token),
		server: &http.Server{Handler: confine(mux), ReadHeaderTimeout: time.Minute},
	}
	go func() { _ = s.server.Serve(listener) }() // it ends with Close
	return s, nil
}

// Close stops serving.
func (s *Server) Close() error { return s.server.Close() }

// The page can load and call only this server, and cannot turn text into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

func confine(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-store")
		// Any port will do, so that an SSH tunnel works.
		if host := (&url.URL{Host: r.Host}).Hostname(); host != "127.0.0.1" && host != "localhost" && host != "::1" {
			http.Error(w, "The canvas answers only at 127.0.0.1 and localhost.", http.StatusMisdirectedRequest)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func requireToken(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1 {
			http.Error(w, "Open the whole address that millrace printed. Its token changes at each launch.", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}
