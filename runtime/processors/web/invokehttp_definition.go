package web

import (
	"errors"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/services/oauth"
	"millrace.dev/millrace/runtime/services/proxy"
	"millrace.dev/millrace/runtime/services/ssl"
)

// formPrefix marks a dynamic property as a form field rather than a header.
const formPrefix = "post:form:"

// InvokeHTTP calls an HTTP server.
//
// The request's properties do not depend on HTTP Method, as they do in NiFi's
// form, because an expression may choose the method.
var InvokeHTTP = &component.Definition{
	Type: "org.apache.nifi.processors.standard.InvokeHTTP",
	Summary: "Makes an HTTP request for each FlowFile or, with no incoming connection, on its schedule. " +
		"POST, PUT and PATCH send the content, and the response becomes a new FlowFile.",
	Input:   component.InputAllowed,
	Repeats: component.Always,
	Properties: []component.Property{
		{Name: "HTTP Method", Required: true, Default: "GET", Expressions: component.FlowFileAttributes, Validate: component.NonBlank,
			Description: "The request's method. Any may be used; only POST, PUT and PATCH have a body."},
		{Name: "HTTP URL", Aliases: []string{"Remote URL"}, Required: true, Expressions: component.FlowFileAttributes,
			Validate: component.Parses("a URL", parseURL), Description: "The http or https URL to call."},
		component.Flag("HTTP/2 Disabled", "false", "Speaks only HTTP/1.1, even where the server offers HTTP/2.", "disable-http2"),
		{Name: "SSL Context Service", Service: component.Interface[ssl.Provider](),
			Description: "The authorities to trust, and the client certificate to show. Without it, the system's authorities are trusted."},
		period("Connection Timeout", "Socket Connect Timeout", "5 secs", "How long connecting may take."),
		period("Socket Read Timeout", "Read Timeout", "15 secs", "How long the server may stay silent."),
		{Name: "Socket Write Timeout", Required: true, Default: "15 secs", Validate: component.TimePeriod,
			Description: "How long the server may leave a piece of the request unread."},
		period("Socket Idle Timeout", "idle-timeout", "5 mins", "How long an unused connection is kept."),
		{Name: "Socket Idle Connections", Aliases: []string{"max-idle-connections"}, Required: true, Default: "5", Validate: component.NonNegativeInteger,
			Description: "How many unused connections to keep. Zero keeps none; otherwise at least 128 are, so that concurrent tasks reuse theirs."},

		proxy.Property(),
		{Name: "Proxy Host", Expressions: component.Environment, Description: "The HTTP proxy to go through."},
		{Name: "Proxy Port", Expressions: component.Environment, Required: true, Validate: component.Port, DependsOn: component.When("Proxy Host"),
			Description: "The proxy's port."},
		{Name: "Proxy Username", Aliases: []string{"invokehttp-proxy-user"}, Expressions: component.Environment,
			Description: "The user name for the proxy."},
		{Name: "Proxy Password", Aliases: []string{"invokehttp-proxy-password"}, Expressions: component.Environment, Sensitive: true,
			Description: "The password for the proxy."},
		{Name: "Trusted Hostname", Description: "A host whose certificate need not bear its name.",
			Unsupported: "host names are always verified; call the server by a name that is in its certificate"},

		{Name: "Request OAuth2 Access Token Provider", Aliases: []string{"oauth2-access-token-provider"},
			Service:     component.Interface[oauth.Provider](),
			Description: "A service that supplies bearer tokens."},
		{Name: "OAuth2 Access Token Refresh Strategy", Default: "ON_TOKEN_EXPIRATION", DependsOn: component.When("Request OAuth2 Access Token Provider"),
			Choices: component.OneOf("ON_TOKEN_EXPIRATION", "ON_UNAUTHORIZED_RESPONSE"), Description: "When to get a new token."},
		{Name: "Request Username", Aliases: []string{"Basic Authentication Username"}, Validate: username,
			Description: "The user name for Basic or Digest authentication."},
		{Name: "Request Password", Aliases: []string{"Basic Authentication Password"}, Sensitive: true,
			Description: "The password for Basic or Digest authentication."},
		component.Flag("Request Digest Authentication Enabled", "false", "Uses Digest authentication instead of Basic.", "Digest Authentication"),
		component.Flag("Request Failure Penalization Enabled", "false", "Penalizes the FlowFiles that go to No Retry.", `Penalize on "No Retry"`),
		component.Flag("Request Body Enabled", "true", "Sends the content with POST, PUT and PATCH.", "send-message-body"),
		{Name: "Request Multipart Form-Data Name", Aliases: []string{"form-body-form-name", "FlowFile Form Data Name"}, Expressions: component.FlowFileAttributes,
			Description: "Sends a multipart form, with the content as the part of this name."},
		component.Flag("Request Multipart Form-Data Filename Enabled", "true", "Gives that part the filename attribute as its file name.", "set-form-filename"),
		component.Flag("Request Chunked Transfer-Encoding Enabled", "false", "Sends the body in chunks, with no Content-Length.", "Use Chunked Encoding"),
		{Name: "Request Content-Encoding", Aliases: []string{"Content-Encoding"}, Required: true, Default: "DISABLED", Choices: component.OneOf("DISABLED", "GZIP"),
			Description: "Compresses the body."},
		{Name: "Request Content-Type", Aliases: []string{"Content-Type"}, Required: true, Default: "${mime.type}", Expressions: component.FlowFileAttributes,
			Description: "The content's media type. If empty, it is application/octet-stream."},
		component.Flag("Request Date Header Enabled", "true", "Sends a Date header.", "Include Date Header"),
		{Name: "Request Header Attributes Pattern", Aliases: []string{"Attributes to Send"}, Validate: component.RegularExpression,
			Description: "A regular expression for the names of the attributes to send as headers."},
		{Name: "Request User-Agent", Aliases: []string{"Useragent"}, Expressions: component.FlowFileAttributes,
			Description: "The User-Agent header. Without it, none is sent."},

		{Name: "Response Body Attribute Name", Aliases: []string{"Put Response Body In Attribute"}, Expressions: component.FlowFileAttributes,
			Description: "Puts the response's body in this attribute of the original, instead of in a new FlowFile."},
		{Name: "Response Body Attribute Size", Aliases: []string{"Max Length To Put In Attribute"}, Required: true, Default: "256", Validate: component.PositiveInteger,
			Description: "The most bytes of a body to put in an attribute."},
		component.Flag("Response Body Ignored", "false", "Leaves the response's body unread.", "ignore-response-content"),
		component.Flag("Response Cache Enabled", "false", "Remembers responses to GET, and asks the server to send them again only if they have changed.", "use-etag"),
		{Name: "Response Cache Size", Aliases: []string{"etag-max-cache-size"}, Required: true, Default: "10MB", Validate: component.DataSize,
			DependsOn: component.When("Response Cache Enabled", "true"), Description: "The memory that remembered responses may take."},
		{Name: "Response Cookie Strategy", Aliases: []string{"cookie-strategy"}, Required: true, Default: "DISABLED", Choices: component.OneOf("DISABLED", "ACCEPT_ALL"),
			Description: "Whether to keep cookies and send them back."},
		component.Flag("Response Generation Required", "false", "Makes a Response FlowFile whatever the status.", "Always Output Response"),
		{Name: "Response FlowFile Naming Strategy", Aliases: []string{"flow-file-naming-strategy"}, Required: true, Default: "RANDOM",
			Description: "How the response's filename is chosen.",
			Choices: []component.Choice{
				{Value: "RANDOM", Description: "It is the original's or, if there is none, random."},
				{Value: "URL_PATH", Description: "For GET, it is the last part of the URL's path."},
			}},
		component.Flag("Response Header Request Attributes Enabled", "false", "Also sets the response's headers on the original.", "Add Response Headers to Request"),
		{Name: "Response Header Request Attributes Prefix", Expressions: component.FlowFileAttributes,
			Description: "Goes before the names of those attributes."},
		component.Flag("Response Redirects Enabled", "true", "Follows redirects. Credentials and the flow's own headers never go on to another server.", "Follow Redirects"),
	},
	Dynamic: &component.Property{
		Name: "Header name, or " + formPrefix + "NAME", Expressions: component.FlowFileAttributes,
		Description: "Sends a header, or a field of a multipart form.",
	},
	// Both of its values mean a proxy that is spoken to in plain HTTP.
	Ignored: []string{"Proxy Type"},
	Migrate: func(_ string, p component.Properties) {
		p.DropBlank("Proxy Host", "Request Multipart Form-Data Name", "Response Body Attribute Name")
	},
	Check: checkInvokeHTTP,
	Relationships: []component.Relationship{
		{Name: "Original", Description: "The original, after a 2xx status."},
		{Name: "Response", Description: "The response, after a 2xx status."},
		{Name: "Retry", Description: "The original, penalized, after a 5xx status."},
		{Name: "No Retry", Description: "The original, after any other status."},
		{Name: "Failure", Description: "The original, penalized, when no whole response came."},
	},
	Attributes: map[string]string{
		"invokehttp.status.code":            "The response's status.",
		"invokehttp.status.message":         "The words that came with it.",
		"invokehttp.response.body":          "The start of the body, when the status is not 2xx.",
		"invokehttp.request.url":            "The URL that was called, masked if it is sensitive.",
		"invokehttp.response.url":           "The URL that answered, after redirects.",
		"invokehttp.request.duration":       "The milliseconds until the response began.",
		"invokehttp.tx.id":                  "An identifier that the original and its response share.",
		"invokehttp.remote.dn":              "The subject of the server's certificate.",
		"invokehttp.java.exception.class":   "On Failure, the kind of fault, under the name that NiFi gives it.",
		"invokehttp.java.exception.message": "On Failure, what went wrong.",
		"mime.type":                         "The response's Content-Type. Each of its headers is an attribute too.",
	},
	NewProcessor: newInvokeHTTP,
}

func period(name, alias, byDefault, description string) component.Property {
	return component.Property{Name: name, Aliases: []string{alias}, Required: true, Default: byDefault, Validate: component.TimePeriod, Description: description}
}

func username(text string) error {
	if strings.Contains(text, ":") {
		return errors.New("holds a colon, which HTTP does not allow in a user name")
	}
	return nil
}

func checkInvokeHTTP(c *component.Config) {
	if c.Has("Request OAuth2 Access Token Provider") && (c.Has("Request Username") || c.Has("Request Password")) {
		c.Invalid("Request OAuth2 Access Token Provider", "cannot be used with Request Username or Request Password; remove one or the other")
	}
	isField := func(name string) bool { return strings.HasPrefix(name, formPrefix) }
	for _, name := range c.Dynamic() {
		if !isField(name) && !httpguts.ValidHeaderFieldName(name) {
			c.Invalid(name, "is neither a property of InvokeHTTP nor a valid header name; see `millrace explain InvokeHTTP`")
		}
	}
	if slices.ContainsFunc(c.Dynamic(), isField) && c.Bool("Request Body Enabled") && !c.Has("Request Multipart Form-Data Name") {
		c.Invalid("Request Multipart Form-Data Name", "is needed to send the content in a form; set it, or set Request Body Enabled to false")
	}
}
