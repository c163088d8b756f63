// Package email sends FlowFiles by SMTP.
//
// Each FlowFile is one message on a connection of its own. Recipients come from
// To, CC and BCC alone: every other value is encoded or refused, so that it
// stays inside its header.
package email

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/textproto"
	"slices"
	"strings"
	"time"

	"github.com/wneessen/go-mail"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/services/oauth"
	"millrace.dev/millrace/runtime/services/ssl"
	"millrace.dev/millrace/runtime/stall"
)

const (
	perFile     = component.FlowFileAttributes
	headerNames = "Attributes to Send as Headers Regular Expression"
)

// Put sends e-mail.
var Put = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.PutEmail",
	Summary: "Sends an e-mail for each FlowFile. While the server is down or defers the message, the FlowFile waits in its queue.",
	Properties: []component.Property{
		{Name: "SMTP Hostname", Required: true, Expressions: perFile, Validate: component.NonEmpty, Description: "The mail server."},
		{Name: "SMTP Port", Required: true, Default: "25", Expressions: perFile, Validate: component.Port,
			Description: "Its port. On 465 the connection starts with TLS."},
		{Name: "Authorization Mode", Aliases: []string{"authorization-mode"}, Required: true, Default: "password-based-authorization-mode",
			Description: "How to log in.",
			Choices: []component.Choice{
				{Value: "password-based-authorization-mode", Aliases: []string{"Use Password"}},
				{Value: "oauth-based-authorization-mode", Aliases: []string{"Use OAuth2"}},
			}},
		{Name: "OAuth2 Access Token Provider", Aliases: []string{"oauth2-access-token-provider"}, Required: true, Service: component.Interface[oauth.Provider](),
			DependsOn: component.When("Authorization Mode", "oauth-based-authorization-mode"), Description: "The service that gives the tokens for XOAUTH2."},
		{Name: "SMTP Username", Expressions: perFile, Validate: component.NonEmpty, Description: "The account to log in as."},
		{Name: "SMTP Password", Sensitive: true, Expressions: perFile, Validate: component.NonEmpty, Description: "Its password."},
		{Name: "SMTP Auth", Required: true, Default: "true", Expressions: perFile, Validate: component.Boolean,
			Description: "Whether to log in, if there is a user name."},
		{Name: "SMTP START TLS", Aliases: []string{"SMTP TLS", "SMTP STARTTLS"}, Required: true, Default: "false", Expressions: perFile, Validate: component.Boolean,
			Description: "Whether to insist on STARTTLS."},
		{Name: "SSL Context Service", Service: component.Interface[ssl.Provider](),
			Description: "The authorities to trust in place of the system's. NiFi has no such property."},
		{Name: "SMTP X-Mailer Header", Required: true, Default: "NiFi", Expressions: perFile, Validate: component.NonEmpty, Description: "The X-Mailer header."},
		{Name: headerNames, Aliases: []string{"attribute-name-regex", "Attributes to Send as Headers (Regex)"}, Validate: component.RegularExpression,
			Description: "Matches the names of the attributes to add as headers. None can set an address or the message's structure."},
		{Name: "Content Type", Required: true, Default: "text/plain", Expressions: perFile, Validate: component.NonEmpty, Description: "The media type of the text."},
		{Name: "From", Required: true, Expressions: perFile, Validate: component.NonEmpty, Description: "The sender's address."},
		{Name: "To", Expressions: perFile, Validate: component.NonEmpty, Description: "The recipients, with commas between them."},
		{Name: "CC", Expressions: perFile, Validate: component.NonEmpty, Description: "The recipients of copies."},
		{Name: "BCC", Expressions: perFile, Validate: component.NonEmpty, Description: "The recipients of hidden copies."},
		{Name: "Reply-To", Expressions: perFile, Validate: component.NonEmpty, Description: "The addresses for replies."},
		{Name: "Subject", Required: true, Default: "Message from NiFi", Expressions: perFile, Validate: component.NonEmpty, Description: "The subject."},
		{Name: "Message", Expressions: perFile, Validate: component.NonEmpty, Description: "The text."},
		component.RequiredFlag("Attach File", "false", "Whether to attach the content, under its filename and mime.type."),
		{Name: "FlowFile Content as Message", Aliases: []string{"email-ff-content-as-message", "Flow file content as message"},
			Required: true, Default: "false", Expressions: perFile, Validate: component.Boolean, Description: "Whether the content is the text, in place of Message."},
		component.RequiredFlag("Include All Attributes In Message", "false", "Whether to list the attributes after the text."),
		{Name: "Input Character Set", Aliases: []string{"input-character-set"}, Required: true, Default: "UTF-8", Validate: component.CharacterSet,
			Description: "The encoding of content that is used as the text. The text is sent in UTF-8."},
	},
	Dynamic: &component.Property{Name: "a Jakarta Mail setting", Expressions: perFile,
		Description: "One of mail.smtp.ssl.enable, .from, .localhost, .timeout and .connectiontimeout."},
	Ignored: []string{
		"SMTP Socket Factory", "mail.smtp.writetimeout",
		"mail.smtp.ssl.protocols", "mail.smtp.starttls.required", "mail.smtp.ssl.checkserveridentity",
	},
	Check: func(c *component.Config) {
		if !c.Has("To") && !c.Has("CC") && !c.Has("BCC") {
			c.Invalid("To", "is needed, unless CC or BCC is set")
		}
		for _, name := range c.Dynamic() {
			if setting, ok := strings.CutPrefix(name, "mail.smtp."); !ok {
				c.Invalid(name, "is not a property of PutEmail, and does not start with mail.smtp")
			} else if !slices.Contains([]string{"ssl.enable", "from", "localhost", "timeout", "connectiontimeout"}, setting) {
				c.Unsupported(name, "is a Jakarta Mail setting that Millrace lacks; remove it, and to trust a server set SSL Context Service")
			}
		}
	},
	Relationships: []component.Relationship{
		{Name: "success", Description: "The server accepted the message."},
		{Name: "failure", Description: "The message could not be made, or the server refused it for good."},
	},
	NewTransformer: newPut,
}

type put struct {
	composer
	// properties evaluates each one that is set.
	properties map[string]func(*component.FlowFile) (string, error)
	tls        ssl.Provider
	tokens     oauth.Provider
}

func newPut(c *component.Config) (component.Transformer, error) {
	p := &put{
		composer: newComposer(c), tls: component.Service[ssl.Provider](c, "SSL Context Service"),
		tokens:     component.Service[oauth.Provider](c, "OAuth2 Access Token Provider"),
		properties: map[string]func(*component.FlowFile) (string, error){},
	}
	for _, name := range append([]string{
		"SMTP Hostname", "SMTP Port", "SMTP Username", "SMTP Password", "SMTP Auth", "SMTP START TLS", "SMTP X-Mailer Header",
		"Content Type", "From", "To", "CC", "BCC", "Reply-To", "Subject", "Message", "FlowFile Content as Message",
	}, c.Dynamic()...) {
		p.properties[name] = component.PerFlowFile(c, name, component.AsText)
	}
	return p, nil
}

// values are the properties as they are for one FlowFile.
type values map[string]string

func (v values) is(name string) bool { return strings.EqualFold(strings.TrimSpace(v[name]), "true") }

func (v values) milliseconds(name string, otherwise time.Duration) time.Duration {
	if n, err := component.ParseInt(v[name]); err == nil && n > 0 {
		return time.Duration(n) * time.Millisecond
	}
	return otherwise
}

func (p *put) Transform(ctx context.Context, s component.Session, f *component.FlowFile) (err error) {
	v := values{}
	for name, evaluate := range p.properties {
		if v[name], err = evaluate(f); err != nil {
			return err
		}
	}
	message, err := p.compose(v, f)
	if err != nil {
		return err
	}
	if p.tokens != nil {
		if v["SMTP Password"], err = p.tokens.Token(ctx); err != nil {
			return err
		}
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	client, err := p.client(ctx, v)
	if err != nil {
		return err
	}
	// Once the server has the message, a fault in saying goodbye must not send it again.
	if err := client.DialAndSendWithContext(ctx, message); err != nil && !message.IsDelivered() {
		if permanent(err) {
			return err
		}
		s.Yield()
		return component.Retry(err)
	}
	s.Transfer(f, "success")
	return nil
}

func permanent(err error) bool {
	if refusal, ok := errors.AsType[*mail.SendError](err); ok {
		return refusal.ErrorCode() >= 500
	}
	reply, ok := errors.AsType[*textproto.Error](err)
	return ok && reply.Code >= 500
}

// client returns a client whose connection closes when lifetime ends.
func (p *put) client(lifetime context.Context, v values) (*mail.Client, error) {
	port, err := component.ParseInt(v["SMTP Port"])
	if err != nil {
		return nil, fmt.Errorf("SMTP Port: %w", err)
	}
	settings := &tls.Config{MinVersion: tls.VersionTLS12}
	if p.tls != nil {
		settings = p.tls.ClientConfig().Clone()
	}
	settings.ServerName = v["SMTP Hostname"]
	secure, policy := port == 465 || v.is("mail.smtp.ssl.enable"), mail.NoTLS
	if !secure && v.is("SMTP START TLS") {
		policy = mail.TLSMandatory
	}
	dialer := stall.Dialer{Connect: v.milliseconds("mail.smtp.connectiontimeout", 30*time.Second), Silence: v.milliseconds("mail.smtp.timeout", 2*time.Minute)}
	options := []mail.Option{
		mail.WithPort(port), mail.WithTLSPolicy(policy), mail.WithTLSConfig(settings), mail.WithTimeout(dialer.Connect), mail.WithoutNoop(),
		mail.WithDialContextFunc(func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			context.AfterFunc(lifetime, func() { conn.Close() })
			if secure {
				return tls.Client(conn, settings), nil
			}
			return conn, nil
		}),
	}
	if name := v["mail.smtp.localhost"]; name != "" {
		options = append(options, mail.WithHELO(name))
	}
	if v.is("SMTP Auth") && v["SMTP Username"] != "" {
		method := mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlainNoEnc, mail.SMTPAuthLoginNoEnc, mail.SMTPAuthCramMD5)
		if p.tokens != nil {
			method = mail.WithSMTPAuth(mail.SMTPAuthXOAUTH2)
		}
		options = append(options, method, mail.WithUsername(v["SMTP Username"]), mail.WithPassword(v["SMTP Password"]))
	}
	return mail.NewClient(v["SMTP Hostname"], options...)
}
