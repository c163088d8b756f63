package web

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"mime"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"strconv"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/java"
)

type invokeHTTP struct {
	*client
	requests *requestBuilder
	log      *slog.Logger

	bodyAttribute, headerPrefix *expression.Template
	attributeSize               int64
	hasInput, secretURL         bool
	ignoreBody, alwaysRespond   bool
	nameFromURL, copyHeaders    bool
	penalize                    bool
}

func newInvokeHTTP(c *component.Config) (component.Processor, error) {
	p := &invokeHTTP{
		client: newClient(c), requests: newRequestBuilder(c), log: c.Log,
		bodyAttribute: c.Expression("Response Body Attribute Name"),
		headerPrefix:  c.Expression("Response Header Request Attributes Prefix"),
		attributeSize: int64(c.Int("Response Body Attribute Size")),
		hasInput:      c.HasInput, secretURL: c.Sensitive("HTTP URL"),
		ignoreBody:    c.Bool("Response Body Ignored"),
		alwaysRespond: c.Bool("Response Generation Required"),
		nameFromURL:   c.Text("Response FlowFile Naming Strategy") == "URL_PATH",
		copyHeaders:   c.Bool("Response Header Request Attributes Enabled"),
		penalize:      c.Bool("Request Failure Penalization Enabled"),
	}
	if method, _ := p.requests.methodFor(nil); !p.hasInput && hasBody(method) {
		p.log.Warn("with no incoming connection there is nothing to send; feed it from GenerateFlowFile", "method", method)
	}
	return p, nil
}

// Trigger makes one call, so that a rollback repeats no more than one.
func (p *invokeHTTP) Trigger(ctx context.Context, s component.Session) error {
	var original *component.FlowFile
	inputs := s.Get(1)
	if len(inputs) > 0 {
		original = inputs[0]
	} else if method, _ := p.requests.methodFor(nil); p.hasInput || hasBody(method) {
		return nil
	} else if p.bodyAttribute != nil {
		original = component.NewFlowFile()
	}

	err := p.call(ctx, s, original)
	if err == nil || component.IsRetry(err) || ctx.Err() != nil {
		// A full store or a stopping worker is no failure of the request.
		return err
	}
	failure := p.explain(err)
	switch {
	case len(inputs) > 0:
		s.Fail(original, failure)
	case original == nil:
		return failure
	default:
		p.log.Error("the request failed", "error", failure)
		for key, value := range failure.Attributes {
			original.Set(key, value)
		}
		original.Penalized = true
		s.Transfer(original, "Failure")
		s.Yield()
	}
	return nil
}

// call makes the request and routes what comes of it. original may be nil.
func (p *invokeHTTP) call(ctx context.Context, s component.Session, original *component.FlowFile) error {
	request, shownURL, err := p.requests.build(original)
	if err != nil {
		return &badRequest{err}
	}
	started := time.Now()
	r, err := p.do(ctx, request)
	if err != nil {
		return err
	}
	defer r.close()

	answeredURL := r.Request.URL.Redacted()
	if p.secretURL {
		shownURL, answeredURL = component.Mask, component.Mask
	}
	_, message, _ := strings.Cut(r.Status, " ")
	status := [...][2]string{
		{"invokehttp.status.code", strconv.Itoa(r.StatusCode)},
		{"invokehttp.status.message", message},
		{"invokehttp.request.url", shownURL},
		{"invokehttp.response.url", answeredURL},
		{"invokehttp.request.duration", strconv.FormatInt(time.Since(started).Milliseconds(), 10)},
		{"invokehttp.tx.id", component.NewID().String()},
	}
	setStatus := func(f *component.FlowFile) {
		for _, attribute := range status {
			f.Set(attribute[0], attribute[1])
		}
	}

	succeeded := r.StatusCode/100 == 2
	var response *component.FlowFile
	var body io.Reader = r
	if succeeded && p.bodyAttribute == nil || p.alwaysRespond {
		if response, err = p.newResponse(s, original, request, r); err != nil {
			return err
		}
		setStatus(response)
		body = response.Content.Reader()
	}
	if original != nil {
		setStatus(original)
		if err := p.annotate(original, r, body); err != nil {
			return err
		}
	}
	if response != nil {
		s.Transfer(response, "Response")
	}
	switch {
	case original == nil && succeeded:
	case original == nil:
		p.log.Warn("the server did not answer with success", "url", shownURL, "status", r.StatusCode)
		s.Yield()
	case succeeded:
		s.Transfer(original, "Original")
	case r.StatusCode/100 == 5:
		original.Penalized = true
		s.Transfer(original, "Retry")
	default:
		original.Penalized = p.penalize
		s.Transfer(original, "No Retry")
	}
	return nil
}

func (p *invokeHTTP) newResponse(s component.Session, original *component.FlowFile, request *http.Request, r *reply) (f *component.FlowFile, err error) {
	if original != nil {
		f = original.Child()
	} else {
		f = component.NewFlowFile()
	}
	p.setHeaders(f, r, "")
	if name := path.Base(request.URL.EscapedPath()); p.nameFromURL && !p.secretURL && request.Method == http.MethodGet && name != "/" && name != "." {
		f.Set("filename", name)
	}
	if p.ignoreBody {
		return f, nil
	}
	if contentType := first(r.Header, "Content-Type"); contentType != "" {
		f.Set("mime.type", contentType)
	}
	f.Content, err = store(s, r, func(err error) error { return err })
	return f, err
}

// annotate sets what the original is to know of the response's body and headers.
func (p *invokeHTTP) annotate(original *component.FlowFile, r *reply, body io.Reader) error {
	if !p.ignoreBody && (r.StatusCode/100 != 2 || p.bodyAttribute != nil) {
		key, err := evaluate(p.bodyAttribute, original, "Response Body Attribute Name")
		if err != nil {
			return &badRequest{err}
		}
		if key == "" {
			key = "invokehttp.response.body"
		}
		start, err := io.ReadAll(io.LimitReader(body, p.attributeSize))
		if err != nil {
			return err
		}
		original.Set(key, decode(start, first(r.Header, "Content-Type")))
	}
	if p.copyHeaders {
		prefix, err := evaluate(p.headerPrefix, original, "Response Header Request Attributes Prefix")
		if err != nil {
			return &badRequest{err}
		}
		p.setHeaders(original, r, prefix)
	}
	return nil
}

func (p *invokeHTTP) setHeaders(f *component.FlowFile, r *reply, prefix string) {
	for canonical, values := range r.Header {
		if name := spell(r.conn, r.ProtoMajor, canonical); !strings.HasPrefix(name, "invokehttp.") {
			f.Set(prefix+name, strings.Join(values, ", "))
		}
	}
	if state := handshake(r.TLS, r.conn); state != nil && len(state.PeerCertificates) > 0 {
		f.Set("invokehttp.remote.dn", state.PeerCertificates[0].Subject.String())
	}
}

// decode reads text in the character set that its media type names, or UTF-8.
func decode(data []byte, contentType string) string {
	_, parameters, _ := mime.ParseMediaType(contentType)
	if charset, err := java.Charset(parameters["charset"]); err == nil {
		if text, err := charset.NewDecoder().Bytes(data); err == nil {
			return string(text)
		}
	}
	return strings.ToValidUTF8(string(data), "\ufffd")
}

// A badRequest is one that the FlowFile's attributes made impossible.
type badRequest struct{ error }

// explain words an error for the log and the FlowFile. Flows route on the names
// of Java's exceptions, so those are kept.
func (p *invokeHTTP) explain(err error) *component.Failure {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		// Its text repeats the URL, query and all.
		err = wrapped.Err
	}
	operation, _ := errors.AsType[*net.OpError](err)
	timeout, _ := errors.AsType[net.Error](err)
	class, kind := "java.io.IOException", "the exchange broke off"
	switch {
	case is[*badRequest](err):
		class, kind = "java.lang.IllegalArgumentException", "the request cannot be made"
	case is[*net.DNSError](err):
		class, kind = "java.net.UnknownHostException", "the host name was not found"
	case errors.Is(err, os.ErrDeadlineExceeded), timeout != nil && timeout.Timeout():
		class, kind = "java.net.SocketTimeoutException", "the server took too long"
	case is[*tls.CertificateVerificationError](err):
		class, kind = "javax.net.ssl.SSLHandshakeException", "the server's certificate is not trusted; check the URL's host, and the SSL Context Service's truststore"
	case is[tls.RecordHeaderError](err), operation != nil && operation.Op == "remote error":
		class, kind = "javax.net.ssl.SSLHandshakeException", "the TLS handshake failed"
	case operation != nil && (operation.Op == "dial" || operation.Op == "proxyconnect"):
		class, kind = "java.net.ConnectException", "cannot connect"
	}
	if p.secretURL {
		// The cause may quote any part of the URL.
		err = errors.New(kind)
	} else {
		err = fmt.Errorf("%s: %w", kind, err)
	}
	return &component.Failure{Err: err, Penalize: true, Attributes: map[string]string{
		"invokehttp.java.exception.class": class, "invokehttp.java.exception.message": err.Error(),
	}}
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
