package web

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/java"
)

// A requestBuilder turns FlowFiles into requests.
type requestBuilder struct {
	method, url, userAgent, contentType, formName *expression.Template
	headers, fields                               []dynamic
	attributes                                    *java.Regex
	// username is set only for Basic authentication.
	username, password                         string
	sendBody, nameFile, chunked, gzipped, date bool
}

type dynamic struct {
	name  string
	value *expression.Template
}

func newRequestBuilder(c *component.Config) *requestBuilder {
	b := &requestBuilder{
		method: c.Expression("HTTP Method"), url: c.Expression("HTTP URL"),
		userAgent: c.Expression("Request User-Agent"), contentType: c.Expression("Request Content-Type"),
		formName:   c.Expression("Request Multipart Form-Data Name"),
		attributes: component.Parsed(c, "Request Header Attributes Pattern", component.ParseRegex),
		sendBody:   c.Bool("Request Body Enabled"), nameFile: c.Bool("Request Multipart Form-Data Filename Enabled"),
		chunked: c.Bool("Request Chunked Transfer-Encoding Enabled"), gzipped: c.Text("Request Content-Encoding") == "GZIP",
		date: c.Bool("Request Date Header Enabled"),
	}
	if !c.Bool("Request Digest Authentication Enabled") {
		b.username, b.password = credentials(c)
	}
	for _, name := range c.Dynamic() {
		if field, ok := strings.CutPrefix(name, formPrefix); ok {
			b.fields = append(b.fields, dynamic{field, c.Expression(name)})
		} else {
			b.headers = append(b.headers, dynamic{name, c.Expression(name)})
		}
	}
	return b
}

// credentials trims as NiFi does, which also forgives a Secret's last newline.
func credentials(c *component.Config) (username, password string) {
	return strings.TrimSpace(c.Text("Request Username")), strings.TrimSpace(c.Text("Request Password"))
}

// evaluate returns a property's trimmed value, which is empty if it is unset.
func evaluate(t *expression.Template, f *component.FlowFile, property string) (string, error) {
	if t == nil {
		return "", nil
	}
	text, err := t.Eval(f)
	if err != nil {
		return "", fmt.Errorf("property %q: %w", property, err)
	}
	return strings.TrimSpace(text), nil
}

func (b *requestBuilder) methodFor(f *component.FlowFile) (string, error) {
	method, err := evaluate(b.method, f, "HTTP Method")
	return strings.ToUpper(method), err
}

func hasBody(method string) bool {
	return method == http.MethodPost || method == http.MethodPut || method == http.MethodPatch
}

// build returns the request for f, which may be nil, and its URL as it was
// written, less any password. A body comes from GetBody.
func (b *requestBuilder) build(f *component.FlowFile) (r *http.Request, shownURL string, err error) {
	r = &http.Request{Header: http.Header{}}
	if r.Method, err = b.methodFor(f); err != nil {
		return nil, "", err
	}
	if !httpguts.ValidHeaderFieldName(r.Method) {
		return nil, "", fmt.Errorf(`property "HTTP Method" gave %.40q, which is not a method`, r.Method)
	}
	if shownURL, err = evaluate(b.url, f, "HTTP URL"); err != nil {
		return nil, "", err
	}
	if r.URL, err = parseURL(shownURL); err != nil {
		return nil, "", fmt.Errorf("the URL is not valid: %w", err)
	}
	if r.URL.User != nil {
		shownURL = r.URL.Redacted()
	}
	if err := b.setHeaders(r, f); err != nil {
		return nil, "", err
	}
	if hasBody(r.Method) && f != nil {
		err = b.setBody(r, f)
	}
	return r, shownURL, err
}

// parseURL reads a URL as people type it, escaping what may not go on the wire.
func parseURL(text string) (*url.URL, error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(text), "://")
	if !strings.EqualFold(scheme, "http") && !strings.EqualFold(scheme, "https") {
		return nil, errors.New("it must start with http:// or https://")
	}
	hostEnd := strings.IndexAny(rest+"/", "/?#")
	escaped := []byte(scheme + "://" + rest[:hostEnd])
	unsafe := "\"<>^`{}|\\"
	for i := hostEnd; i < len(rest); i++ {
		c := rest[i]
		if c == '?' {
			unsafe = `"<>`
		}
		stray := false
		if c == '%' {
			_, err := url.PathUnescape(rest[i:min(i+3, len(rest))])
			stray = err != nil
		}
		if stray || c <= ' ' || c > '~' || strings.IndexByte(unsafe, c) >= 0 {
			escaped = fmt.Appendf(escaped, "%%%02X", c)
		} else {
			escaped = append(escaped, c)
		}
	}
	u, err := url.Parse(string(escaped))
	if err != nil || u.Hostname() == "" {
		return nil, errors.New("its host or port is missing or malformed")
	}
	return u, nil
}

// framingHeaders describe the connection or the message's extent, which is
// net/http's business alone.
var framingHeaders = []string{"Content-Length", "Transfer-Encoding", "Trailer", "Te", "Upgrade", "Keep-Alive", "Proxy-Connection"}

// knownHeaders are looked up under their canonical names. Any other keeps its
// spelling, since the receiving flow may name an attribute after it.
var knownHeaders = []string{
	"Accept-Encoding", "Authorization", "Connection", "Content-Encoding", "Content-Type", "Cookie", "Date",
	"Expect", "If-Modified-Since", "If-None-Match", "Range", "User-Agent",
}

func (b *requestBuilder) setHeaders(r *http.Request, f *component.FlowFile) error {
	for _, header := range b.headers {
		value, err := evaluate(header.value, f, header.name)
		if err != nil {
			return err
		}
		if strings.EqualFold(header.name, "Host") {
			r.Host = value
		} else if err := addHeader(r.Header, header.name, value); err != nil {
			return err
		}
	}
	if b.attributes != nil {
		for name, value := range f.All() {
			ours := name == "path" || strings.HasPrefix(name, "invokehttp.") || strings.EqualFold(name, "Host") || strings.EqualFold(name, "Connection")
			if ours || !matches(b.attributes, name) {
				continue
			}
			if err := addHeader(r.Header, name, strings.TrimSpace(value)); err != nil {
				return err
			}
		}
	}
	userAgent, err := evaluate(b.userAgent, f, "Request User-Agent")
	if err != nil {
		return err
	}
	// An empty one keeps net/http from sending its own.
	if userAgent != "" || r.Header["User-Agent"] == nil {
		r.Header["User-Agent"] = []string{userAgent}
	}
	if b.date && r.Header["Date"] == nil {
		r.Header.Set("Date", time.Now().UTC().Format(http.TimeFormat))
	}
	if b.username != "" {
		r.SetBasicAuth(b.username, b.password)
	}
	return checkHeader("User-Agent", userAgent)
}

func addHeader(h http.Header, name, value string) error {
	canonical := http.CanonicalHeaderKey(name)
	if slices.Contains(knownHeaders, canonical) {
		name = canonical
	}
	if !slices.Contains(framingHeaders, canonical) {
		h[name] = append(h[name], value)
	}
	return checkHeader(name, value)
}

// checkHeader never quotes the value, which may be a credential.
func checkHeader(name, value string) error {
	if !httpguts.ValidHeaderFieldName(name) {
		return fmt.Errorf("%.80q is not a valid header name; narrow the pattern that chooses attributes", name)
	}
	if !httpguts.ValidHeaderFieldValue(value) {
		return fmt.Errorf("the value of header %q holds a line break or another control character", name)
	}
	return nil
}

func (b *requestBuilder) setBody(r *http.Request, f *component.FlowFile) error {
	contentType, typeErr := evaluate(b.contentType, f, "Request Content-Type")
	formName, nameErr := evaluate(b.formName, f, "Request Multipart Form-Data Name")
	if err := cmp.Or(typeErr, nameErr, checkHeader("Content-Type", contentType)); err != nil {
		return err
	}
	contentType = cmp.Or(contentType, "application/octet-stream")
	var content component.Content
	if b.sendBody {
		content = f.Content
	}
	var head, tail []byte
	if len(b.fields) > 0 || formName != "" && b.sendBody {
		var err error
		if head, tail, contentType, err = b.form(f, formName, contentType); err != nil {
			return err
		}
	} else if !b.sendBody {
		return nil
	}
	r.Header.Set("Content-Type", contentType)
	r.ContentLength = int64(len(head)+len(tail)) + content.Size()
	if b.gzipped {
		r.Header.Set("Content-Encoding", "gzip")
	}
	if b.chunked || b.gzipped {
		r.ContentLength = -1
	} else if r.ContentLength == 0 {
		return nil
	}
	r.GetBody = func() (io.ReadCloser, error) {
		body := io.MultiReader(bytes.NewReader(head), content.Reader(), bytes.NewReader(tail))
		if b.gzipped {
			body = compressed(body)
		}
		return io.NopCloser(body), nil
	}
	return nil
}

// form returns the bytes of a multipart form that go before and after f's content.
func (b *requestBuilder) form(f *component.FlowFile, name, contentType string) (head, tail []byte, mediaType string, err error) {
	var buffer bytes.Buffer
	w := multipart.NewWriter(&buffer)
	for _, field := range b.fields {
		value, err := field.value.Eval(f)
		if err == nil {
			err = w.WriteField(field.name, value)
		}
		if err != nil {
			return nil, nil, "", fmt.Errorf("property %q: %w", formPrefix+field.name, err)
		}
	}
	if b.sendBody {
		// These are the escapes that browsers use.
		quote := strings.NewReplacer("\r", "%0D", "\n", "%0A", `"`, "%22", `\`, `\\`).Replace
		disposition := `form-data; name="` + quote(name) + `"`
		if filename, ok := f.Attribute("filename"); ok && b.nameFile {
			disposition += `; filename="` + quote(filename) + `"`
		}
		_, err = w.CreatePart(textproto.MIMEHeader{"Content-Disposition": {disposition}, "Content-Type": {contentType}})
	}
	split := buffer.Len()
	err = errors.Join(err, w.Close())
	return buffer.Bytes()[:split], buffer.Bytes()[split:], w.FormDataContentType(), err
}

// compressed gzips r as it is read.
func compressed(r io.Reader) io.Reader {
	var ready bytes.Buffer
	w, done := gzip.NewWriter(&ready), false
	return readerFunc(func(p []byte) (int, error) {
		for ready.Len() == 0 && !done {
			_, err := io.CopyN(w, r, smallBody)
			if done = errors.Is(err, io.EOF); done {
				err = w.Close()
			}
			if err != nil {
				return 0, err
			}
		}
		return ready.Read(p)
	})
}
