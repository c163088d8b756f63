package web

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"mime"
	"mime/multipart"
	"net"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/time/rate"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/packaging"
	"millrace.dev/millrace/runtime/record"
)

// maxFlowFiles is the most parts or packages in one request, all of which are
// in memory until it commits.
const maxFlowFiles = 100_000

// A receiver answers ListenHTTP's requests.
type receiver struct {
	path, healthPath           string
	subjects, issuers, headers *java.Regex
	status                     int
	maxForm                    int64
	throttle                   *rate.Limiter
	records                    record.IO
	log                        *slog.Logger
	inlet                      component.Inlet
}

func newReceiver(c *component.Config) *receiver {
	v := &receiver{
		path: "/" + c.Text("Base Path"), healthPath: path.Join("/", c.Text("Base Path"), "healthcheck"),
		subjects: component.Parsed(c, "Authorized Subject DN Pattern", component.ParseRegex),
		issuers:  component.Parsed(c, "Authorized Issuer DN Pattern", component.ParseRegex),
		headers:  component.Parsed(c, "HTTP Headers for Attributes", component.ParseRegex),
		status:   c.Int("Return Code"), maxForm: c.Size("Multipart Request Max Size"), log: c.Log, records: record.NewIO(c),
	}
	if limit := c.Size("Max Data to Receive per Second"); limit > 0 {
		v.throttle = rate.NewLimiter(rate.Limit(limit), int(min(limit, smallBody)))
	}
	return v
}

// A sender is the client of one connection, worked out on its first request.
type sender struct {
	conn                  net.Conn
	once                  sync.Once
	host, subject, issuer string
	refusal               error
	// returned is set once an express has given the connection back.
	returned bool
}

type senderKey struct{}

func (v *receiver) identify(r *http.Request) *sender {
	from := r.Context().Value(senderKey{}).(*sender)
	from.once.Do(func() {
		from.host, _, _ = net.SplitHostPort(r.RemoteAddr)
		from.subject, from.issuer = "none", "none"
		state := handshake(r.TLS, from.conn)
		if state == nil || len(state.PeerCertificates) == 0 {
			return
		}
		leaf := state.PeerCertificates[0]
		from.subject, from.issuer = java.DistinguishedName(leaf.RawSubject), java.DistinguishedName(leaf.RawIssuer)
		if !matches(v.subjects, from.subject) || !matches(v.issuers, from.issuer) {
			from.refusal = refuse(http.StatusForbidden, "the certificate of %q, issued by %q, is not authorized", from.subject, from.issuer)
		}
	})
	return from
}

// matches counts a pattern that runs out of time as not matching.
func matches(pattern *java.Regex, text string) bool {
	ok, err := pattern.Matches(text)
	return ok && err == nil
}

func (v *receiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.URL.Path == v.healthPath || r.URL.Path != v.path && v.path != "/":
		v.serveHealth(w, r)
	case r.Method == http.MethodPost:
		from := v.identify(r)
		if err := v.receive(w, r, from); err != nil {
			turnAway(w, v.log, from.host, err)
		} else {
			w.WriteHeader(v.status)
		}
	case r.Method == http.MethodHead:
		// This is how NiFi and MiNiFi learn what they may send.
		w.Header().Set("Accept", "application/flowfile-v3,application/flowfile-v2,application/flowfile-v1,application/flowfile,*/*;q=0.8")
		w.Header().Set("Accept-Encoding", "gzip")
		w.Header().Set("x-nifi-transfer-protocol-version", "3")
	default:
		w.Header().Set("Allow", "POST, HEAD")
		http.Error(w, "send data with POST", http.StatusMethodNotAllowed)
	}
}

func (v *receiver) serveHealth(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.URL.Path == v.healthPath && (r.Method == http.MethodGet || r.Method == http.MethodHead):
		fmt.Fprint(w, "OK")
	case r.URL.Path == v.healthPath || r.URL.Path == v.path:
		http.Error(w, "only the health check is served here, with GET", http.StatusMethodNotAllowed)
	default:
		http.NotFound(w, r)
	}
}

// turnAway answers a request that could not be stored.
func turnAway(w http.ResponseWriter, log *slog.Logger, client string, err error) {
	refused, ok := errors.AsType[*refusal](err)
	switch {
	case ok:
		log.Warn("refused a request", "client", client, "status", refused.status, "error", err)
		http.Error(w, refused.reason, refused.status)
	default:
		if !errors.Is(err, component.ErrBackPressure) {
			log.Error("cannot store a request", "client", client, "error", err)
		}
		w.Header().Set("Retry-After", "1")
		http.Error(w, "the data cannot be stored just now; send it again later", http.StatusServiceUnavailable)
	}
}

// receive returns nil once the request's FlowFiles are on disk.
func (v *receiver) receive(w http.ResponseWriter, r *http.Request, from *sender) error {
	if from.refusal != nil {
		return from.refusal
	}
	contentType := first(r.Header, "Content-Type")
	format, packaged := packaging.ForMediaType(contentType)
	form := isType(contentType, formType)
	gzipped := strings.EqualFold(first(r.Header, "Content-Encoding"), "gzip") || strings.EqualFold(first(r.Header, "Flowfile-Gzipped"), "true")

	if !packaged && !form && !gzipped && v.throttle == nil {
		if content, small, err := readSmall(r); err != nil {
			return err
		} else if small {
			return v.inlet.Accept(r.Context(), func(s component.Session) error {
				f := newUpload(r)
				f.Content = content
				return v.transfer(s, f, r, from, true)
			})
		}
	}

	return v.inlet.Accept(r.Context(), func(s component.Session) error {
		body, err := openBody(w, r, v.throttle, gzipped)
		if err != nil {
			return err
		}
		var files []*component.FlowFile
		switch {
		case form:
			files, err = readForm(s, http.MaxBytesReader(w, io.NopCloser(body), v.maxForm), contentType)
		case packaged:
			files, err = readPackages(s, format.NewReader(body), r)
		default:
			files = append(files, newUpload(r))
			files[0].Content, err = store(s, body, unreadable)
		}
		if err != nil {
			return err
		}
		for _, f := range files {
			if err := v.transfer(s, f, r, from, !form && !packaged); err != nil {
				return err
			}
		}
		return nil
	})
}

const formType = "multipart/form-data"

func isType(contentType, mediaType string) bool {
	return len(contentType) >= len(mediaType) && strings.EqualFold(contentType[:len(mediaType)], mediaType)
}

// first is [http.Header.Get] for a key that is already canonical.
func first(h http.Header, key string) string {
	if values := h[key]; len(values) > 0 {
		return values[0]
	}
	return ""
}

func newUpload(r *http.Request) *component.FlowFile {
	f := component.NewFlowFile()
	if name := first(r.Header, "Filename"); name != "" {
		f.Set("filename", name)
	}
	return f
}

// transfer sets the sender's own attributes last, so that nothing sent can forge them.
// A plain body is converted if there is a Record Reader, which may use the headers' attributes.
func (v *receiver) transfer(s component.Session, f *component.FlowFile, r *http.Request, from *sender, plain bool) error {
	if v.headers != nil {
		offer := func(canonical, value string) {
			// Proxies change the case of names, so the pattern may choose another.
			for _, name := range [...]string{spell(from.conn, r.ProtoMajor, canonical), canonical, strings.ToLower(canonical)} {
				if matches(v.headers, name) {
					f.Set(name, value)
					return
				}
			}
		}
		offer("Host", r.Host)
		for canonical, values := range r.Header {
			offer(canonical, values[0])
		}
	}
	f.Set("restlistener.remote.source.host", from.host)
	f.Set("restlistener.request.uri", r.URL.EscapedPath())
	f.Set("restlistener.remote.user.dn", from.subject)
	f.Set("restlistener.remote.issuer.dn", from.issuer)
	if plain && v.records.Reader != nil {
		_, err := v.records.Rewrite(r.Context(), s, f, nil)
		if _, bad := errors.AsType[*component.Failure](err); bad {
			return refuse(http.StatusBadRequest, "the body cannot be converted as records: %v", err)
		} else if err != nil {
			return err
		}
	}
	s.Transfer(f, "success")
	return nil
}

func tooMany() error {
	return refuse(http.StatusRequestEntityTooLarge, "the request holds more than %d FlowFiles; send them in several", maxFlowFiles)
}

func readPackages(s component.Session, packages *packaging.Reader, r *http.Request) ([]*component.FlowFile, error) {
	var files []*component.FlowFile
	for size := 0; ; {
		attributes, err := packages.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err != nil {
			return nil, unreadable(err)
		}
		f := newUpload(r)
		for _, key := range slices.Sorted(maps.Keys(attributes)) {
			f.Set(key, attributes[key])
			size += len(key) + len(attributes[key])
		}
		if len(files) == maxFlowFiles {
			return nil, tooMany()
		}
		if size > maxAttributes {
			return nil, refuse(http.StatusRequestEntityTooLarge, "the packages hold more than %d MB of attributes; send them in several requests", maxAttributes>>20)
		}
		if f.Content, err = store(s, packages, unreadable); err != nil {
			return nil, err
		}
		files = append(files, f)
	}
}

// maxAttributes is the most attribute text in one request's packages.
const maxAttributes = 64 << 20

func readForm(s component.Session, body io.Reader, contentType string) ([]*component.FlowFile, error) {
	_, parameters, err := mime.ParseMediaType(contentType)
	if err != nil {
		return nil, unreadable(err)
	}
	var files []*component.FlowFile
	for parts := multipart.NewReader(body, parameters["boundary"]); ; {
		part, err := parts.NextRawPart()
		if err == io.EOF { //nolint:errorlint // A form that is cut short gives a wrapped EOF.
			break
		}
		if err != nil {
			return nil, unreadable(err)
		}
		if len(files) == maxFlowFiles {
			return nil, tooMany()
		}
		f := component.NewFlowFile()
		if f.Content, err = store(s, part, unreadable); err != nil {
			return nil, err
		}
		for name, values := range part.Header {
			f.Set("http.headers.multipart."+strings.ToLower(name), values[0])
		}
		for key, value := range map[string]string{
			"name": part.FormName(), "filename": part.FileName(), "content.type": part.Header.Get("Content-Type"),
			"size": strconv.FormatInt(f.Content.Size(), 10), "fragments.sequence.number": strconv.Itoa(len(files) + 1),
		} {
			if value != "" {
				f.Set("http.multipart."+key, value)
			}
		}
		files = append(files, f)
	}
	if len(files) == 0 {
		return nil, refuse(http.StatusBadRequest, "the form has no parts")
	}
	for _, f := range files {
		f.Set("http.multipart.fragments.total.number", strconv.Itoa(len(files)))
	}
	return files, nil
}
