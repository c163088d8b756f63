package web

import (
	"cmp"
	"crypto/x509"
	"mime"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
)

// maxFormField is the most of a body that is read for Parameters to Attributes.
const maxFormField = 1 << 20

// A description is the attributes of a request. A later one wins.
type description []component.Change

func (d *description) set(key, value string) {
	*d = append(*d, component.Change{Key: key, Value: value})
}

func (d *description) setIfAny(key, value string) {
	if value != "" {
		d.set(key, value)
	}
}

// describe returns HandleHttpRequest's attributes for r, whose body is in files.
func (h *handleRequest) describe(r *http.Request, files []*component.FlowFile) (description, error) {
	d := make(description, 0, 24+len(r.Header))
	conn := r.Context().Value(senderKey{}).(*sender).conn
	scheme := "http"
	if state := handshake(r.TLS, conn); state != nil {
		if scheme = "https"; len(state.PeerCertificates) > 0 {
			d.setCertificate(state.PeerCertificates[0])
		}
	}
	remote, _, _ := net.SplitHostPort(r.RemoteAddr)
	local, _, _ := net.SplitHostPort(conn.LocalAddr().String())
	asked := &url.URL{Scheme: scheme, Host: r.Host}
	language, _, _ := strings.Cut(strings.ReplaceAll(first(r.Header, "Accept-Language"), ";", ","), ",")
	for _, attribute := range [...][2]string{
		{"http.method", r.Method}, {"http.protocol", r.Proto}, {"http.dispatcher.type", "REQUEST"},
		{"http.context.path", ""}, {"http.servlet.path", r.URL.Path},
		{"http.request.uri", r.URL.EscapedPath()}, {"http.request.url", scheme + "://" + r.Host + r.URL.EscapedPath()},
		{"http.remote.addr", remote}, {"http.remote.host", remote}, {"http.local.addr", local}, {"http.local.name", local},
		{"http.server.name", asked.Hostname()}, {"http.server.port", port(asked)},
		{"http.locale", strings.ReplaceAll(cmp.Or(language, "en-US"), "-", "_")},
		{"http.headers." + spell(conn, r.ProtoMajor, "Host"), r.Host},
	} {
		d.set(attribute[0], attribute[1])
	}
	for canonical, values := range r.Header {
		d.set("http.headers."+spell(conn, r.ProtoMajor, canonical), values[0])
	}
	for _, cookie := range r.Cookies() {
		prefix := "http.cookie." + cookie.Name
		d.set(prefix+".value", cookie.Value)
		d.set(prefix+".max.age", "-1")
		d.set(prefix+".secure", "false")
	}
	contentType := first(r.Header, "Content-Type")
	_, typeParameters, _ := mime.ParseMediaType(contentType)
	d.setIfAny("mime.type", contentType)
	d.setIfAny("http.character.encoding", typeParameters["charset"])
	charset, err := java.Charset(typeParameters["charset"])
	if err != nil {
		charset = h.charset
	}
	query, err := parseQuery(r.URL.RawQuery, charset)
	if err != nil {
		return nil, err
	}
	whole, _ := unescape(r.URL.RawQuery, charset) // Each of its pieces has just been decoded.
	d.setIfAny("http.query.string", whole)
	for _, parameter := range query {
		d.set("http.query.param."+parameter.Key, parameter.Value)
	}
	if len(h.parameters) == 0 {
		return d, nil
	}
	fields, err := h.formFields(contentType, files, charset)
	// Here the first of a name wins.
	for _, parameter := range slices.Backward(append(query, fields...)) {
		if slices.Contains(h.parameters, parameter.Key) {
			d.set("http.param."+parameter.Key, parameter.Value)
		}
	}
	return d, err
}

// formFields returns the fields of a body that is a form, leaving out uploaded files.
func (h *handleRequest) formFields(contentType string, files []*component.FlowFile, charset encoding.Encoding) (fields description, err error) {
	encoded := isType(contentType, "application/x-www-form-urlencoded")
	for _, f := range files {
		name, _ := f.Attribute("http.multipart.name")
		_, upload := f.Attribute("http.multipart.filename")
		if !encoded && (upload || !slices.Contains(h.parameters, name)) || f.Content.Size() > maxFormField {
			continue
		}
		data, err := f.Content.Bytes()
		if err != nil {
			return nil, err
		}
		if encoded {
			// curl sends any data under this type, so one that does not parse is only not a form.
			fields, _ = parseQuery(string(data), charset)
		} else {
			fields.set(name, decode(data, contentType))
		}
	}
	return fields, nil
}

// parseQuery keeps the order and allows semicolons, unlike [url.ParseQuery].
func parseQuery(text string, charset encoding.Encoding) (parameters description, err error) {
	for pair := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '&' }) {
		key, value, _ := strings.Cut(pair, "=")
		key, keyErr := unescape(key, charset)
		value, valueErr := unescape(value, charset)
		if err := cmp.Or(keyErr, valueErr); err != nil {
			return nil, refuse(http.StatusBadRequest, "the query cannot be read: %v", err)
		}
		parameters.set(key, value)
	}
	return parameters, nil
}

func unescape(text string, charset encoding.Encoding) (string, error) {
	raw, err := url.QueryUnescape(text)
	if err != nil || raw == text {
		return raw, err
	}
	return charset.NewDecoder().String(raw)
}

func (d *description) setCertificate(leaf *x509.Certificate) {
	d.set("http.subject.dn", java.DistinguishedName(leaf.RawSubject))
	d.set("http.issuer.dn", java.DistinguishedName(leaf.RawIssuer))
	count := 0
	add := func(kind, name string) {
		prefix := "http.certificate.sans." + strconv.Itoa(count)
		d.set(prefix+".name", name)
		d.set(prefix+".nameType", kind)
		count++
	}
	for _, name := range leaf.DNSNames {
		add("dNSName", name)
	}
	for _, address := range leaf.IPAddresses {
		add("iPAddress", address.String())
	}
	for _, address := range leaf.EmailAddresses {
		add("rfc822Name", address)
	}
	for _, uri := range leaf.URIs {
		add("uniformResourceIdentifier", uri.String())
	}
}
