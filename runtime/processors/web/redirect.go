package web

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

const maxRedirects = 20

func stayPut(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// travellingHeaders are the only ones that follow a redirect to another server.
// Any other, such as X-Api-Key, may be a credential.
var travellingHeaders = []string{"Accept", "Accept-Encoding", "Accept-Language", "Content-Encoding", "Content-Type", "Date", "Range", "User-Agent"}

func followRedirect(r *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return fmt.Errorf("more than %d redirects", maxRedirects)
	}
	// net/http adds the last URL as Referer, query and all.
	if via[0].Header["Referer"] == nil {
		delete(r.Header, "Referer")
	}
	if leftServer(r) {
		for name := range r.Header {
			if !slices.Contains(travellingHeaders, http.CanonicalHeaderKey(name)) {
				delete(r.Header, name)
			}
		}
	}
	return nil
}

// leftServer reports whether any redirect on the way to r changed the scheme,
// the host or the port, other than from plain HTTP to HTTPS on their own ports.
func leftServer(r *http.Request) bool {
	for ; r.Response != nil; r = r.Response.Request {
		from, to := r.Response.Request.URL, r.URL
		same := from.Scheme == to.Scheme && port(from) == port(to)
		secured := to.Scheme == "https" && port(from) == "80" && port(to) == "443"
		if !strings.EqualFold(from.Hostname(), to.Hostname()) || !same && !secured {
			return true
		}
	}
	return false
}

func port(u *url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}
