package web

import (
	"context"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/services/ssl"
)

// HandleHTTPRequest receives requests for the flow to answer.
var HandleHTTPRequest = &component.Definition{
	Type: "org.apache.nifi.processors.standard.HandleHttpRequest",
	Summary: "Turns each HTTP request into a FlowFile, or one for each part of a multipart form, and keeps it open for HandleHttpResponse to answer. " +
		"While the flow is full it replies with 503.",
	Input: component.InputForbidden,
	Properties: []component.Property{
		{Name: "Listening Port", Required: true, Default: "80", Expressions: component.Environment, Validate: component.Port, Listens: component.TCP,
			Description: "The port to listen on."},
		{Name: "Hostname", Validate: component.NonEmpty, Description: "The one address to listen on, rather than all."},
		{Name: "SSL Context Service", Service: component.Interface[ssl.Provider](), Description: "Serves HTTPS with this service's identity."},
		protocolsProperty(),
		{Name: "Client Authentication", Required: true, Default: "No Authentication",
			Choices:     component.OneOf("No Authentication", "Want Authentication", "Need Authentication"),
			Description: "Whether clients may, or must, show a certificate that the SSL Context Service trusts."},
		contextMapProperty(),
		{Name: "Allowed Paths", Validate: component.RegularExpression, Description: "A regular expression that the path must match. Others get status 404."},
		{Name: "Default URL Character Set", Required: true, Default: "UTF-8", Validate: component.CharacterSet,
			Description: "The character set of the query, if the request names none."},
		allow("GET", "true"), allow("POST", "true"), allow("PUT", "true"), allow("DELETE", "true"), allow("HEAD", "false"), allow("OPTIONS", "false"),
		{Name: "Additional HTTP Methods", Description: "Further methods to accept, with commas between them."},
		{Name: "Parameters to Attributes", Aliases: []string{"parameters-to-attributes", "Parameters to Attributes List"},
			Description: "The parameters of the query or of a form that become http.param attributes, with commas between them."},
		{Name: "Request Header Maximum Size", Required: true, Default: "8 KB", Validate: component.DataSize,
			Description: "The most that a request's headers may take."},
		{Name: "Multipart Request Max Size", Aliases: []string{"multipart-request-max-size"}, Required: true, Default: "1 MB", Validate: component.DataSize,
			Description: "The largest multipart form to accept. Other bodies may be of any size."},
	},
	Ignored: []string{"Maximum Threads", "Container Queue Size", "container-queue-size", "Multipart Read Buffer Size", "multipart-read-buffer-size"},
	Check: func(c *component.Config) {
		if host := c.Text("Hostname"); strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback() {
			c.Warn("Hostname", "lets in only clients on the same machine or pod; leave it out to be reached through a Service")
		}
		if c.Text("Client Authentication") != "No Authentication" && !c.Has("SSL Context Service") {
			c.Warn("Client Authentication", "checks nobody without TLS; set an SSL Context Service")
		}
	},
	Relationships: []component.Relationship{{Name: "success", Description: "What was received."}},
	Attributes: map[string]string{
		contextID:                 "Tells HandleHttpResponse which request to answer.",
		"mime.type":               "The request's Content-Type.",
		"http.method":             "The request's method.",
		"http.protocol":           "The version of HTTP.",
		"http.request.uri":        "The path, as it was sent. http.servlet.path has it decoded.",
		"http.request.url":        "The URL, without its query.",
		"http.query.string":       "The query, decoded.",
		"http.query.param.*":      "Each parameter of the query.",
		"http.param.*":            "Each parameter that Parameters to Attributes names.",
		"http.headers.*":          "Each header, as the client spelled it.",
		"http.cookie.*.value":     "Each cookie.",
		"http.remote.addr":        "The client's address. So is http.remote.host.",
		"http.local.addr":         "The address that it called. So is http.local.name.",
		"http.server.name":        "The host that it asked for.",
		"http.server.port":        "The port that it asked for.",
		"http.locale":             "The first language that it accepts.",
		"http.character.encoding": "The character set that Content-Type names.",
		"http.subject.dn":         "The subject of the client's certificate.",
		"http.issuer.dn":          "The issuer of the client's certificate.",
		"http.certificate.sans.*": "The certificate's alternative names, as N.name and N.nameType.",
		"http.multipart.*":        "A form's part, described as by ListenHTTP.",
	},
	NewListener: newHandleRequest,
}

func allow(method, byDefault string) component.Property {
	return component.RequiredFlag("Allow "+method, byDefault, "Whether "+method+" is accepted.")
}

type handleRequest struct {
	*server
	contexts            ContextMap
	methods, parameters []string
	paths               *java.Regex
	charset             encoding.Encoding
	maxForm             int64
	inlet               component.Inlet
}

func newHandleRequest(c *component.Config) (_ component.Listener, err error) {
	h := &handleRequest{
		contexts: component.Service[ContextMap](c, "HTTP Context Map"), maxForm: c.Size("Multipart Request Max Size"),
		methods:    component.SplitList(strings.ToUpper(c.Text("Additional HTTP Methods"))),
		parameters: component.SplitList(c.Text("Parameters to Attributes")),
		paths:      component.Parsed(c, "Allowed Paths", component.ParseRegex), charset: component.Parsed(c, "Default URL Character Set", java.Charset),
	}
	for _, method := range []string{"GET", "POST", "PUT", "DELETE", "HEAD", "OPTIONS"} {
		if c.Bool("Allow " + method) {
			h.methods = append(h.methods, method)
		}
	}
	clientAuth := map[string]string{"Want Authentication": "WANT", "Need Authentication": "REQUIRED"}[c.Text("Client Authentication")]
	if h.server, err = newServer(c, h, clientAuth); err != nil {
		return nil, err
	}
	h.host, h.spelled = strings.TrimSpace(c.Text("Hostname")), true
	return h, nil
}

func (h *handleRequest) Listen(ctx context.Context, in component.Inlet) error {
	h.inlet = in
	return h.run(ctx)
}

func (h *handleRequest) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case !slices.Contains(h.methods, strings.ToUpper(r.Method)):
		w.Header().Set("Allow", strings.Join(h.methods, ", "))
		http.Error(w, "the method is not allowed", http.StatusMethodNotAllowed)
		return
	case slices.Contains(strings.Split(r.URL.Path, "/"), ".."):
		// It could match Allowed Paths, and lead a later step elsewhere.
		http.Error(w, "the path holds ..", http.StatusBadRequest)
		return
	case h.paths != nil && !matches(h.paths, r.URL.Path):
		http.NotFound(w, r)
		return
	}
	e := h.contexts.open()
	if e == nil {
		turnAway(w, h.log, r.RemoteAddr, component.ErrBackPressure)
		return
	}
	defer h.contexts.close(e)
	// The flow may have its answer sooner, but none is taken until the request is on disk.
	if err := h.receive(w, r, e.id); err != nil {
		turnAway(w, h.log, r.RemoteAddr, err)
		return
	}
	select {
	case answer := <-e.answers:
		answer.written <- answer.write(w, r)
	case <-time.After(e.expiration):
		h.log.Warn("no HandleHttpResponse answered a request within the Request Expiration", "client", r.RemoteAddr, "expiration", e.expiration)
		http.Error(w, "the request was not answered in time", http.StatusServiceUnavailable)
	case <-r.Context().Done():
		// Returning would send status 200 to a client that has only closed its own side.
		panic(http.ErrAbortHandler)
	}
}

// receive returns nil once the request's FlowFiles are on disk.
func (h *handleRequest) receive(w http.ResponseWriter, r *http.Request, id string) (err error) {
	contentType := first(r.Header, "Content-Type")
	form, small := isType(contentType, formType), false
	var content component.Content
	if !form {
		if content, small, err = readSmall(r); err != nil {
			return err
		}
	}
	return h.inlet.Accept(r.Context(), func(s component.Session) error {
		body, err := openBody(w, r, nil, false)
		if err != nil {
			return err
		}
		files := []*component.FlowFile{component.NewFlowFile()}
		switch {
		case form:
			files, err = readForm(s, http.MaxBytesReader(w, io.NopCloser(body), h.maxForm), contentType)
		case small:
			files[0].Content = content
		default:
			files[0].Content, err = store(s, body, unreadable)
		}
		if err != nil {
			return err
		}
		attributes, err := h.describe(r, files)
		if err != nil {
			return err
		}
		for _, f := range files {
			f.Attributes = f.Attributes.Patch(0, attributes)
			f.Set(contextID, id)
			s.Transfer(f, "success")
		}
		return nil
	})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// write may take as long as the client keeps reading.
func (a *response) write(w http.ResponseWriter, r *http.Request) error {
	controller := http.NewResponseController(w)
	// A nil value keeps net/http from guessing, which could turn text into a page.
	w.Header()["Content-Type"] = nil
	maps.Copy(w.Header(), a.header)
	hasBody := a.status != http.StatusNoContent && a.status != http.StatusNotModified
	if hasBody {
		w.Header().Set("Content-Length", strconv.FormatInt(a.content.Size(), 10))
	}
	w.WriteHeader(a.status)
	if hasBody && r.Method != http.MethodHead {
		if _, err := a.content.WriteTo(writerFunc(func(p []byte) (int, error) {
			if err := controller.SetWriteDeadline(time.Now().Add(stallTimeout)); err != nil {
				return 0, err
			}
			return w.Write(p)
		})); err != nil {
			return err
		}
	}
	return controller.Flush()
}
