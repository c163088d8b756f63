package email

import (
	"errors"
	"fmt"
	"mime"
	netmail "net/mail"
	"slices"
	"strings"
	"time"

	"github.com/wneessen/go-mail"
	"golang.org/x/net/http/httpguts"
	"golang.org/x/text/encoding"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
)

// A composer makes messages of FlowFiles.
type composer struct {
	headers                *java.Regex
	charset                encoding.Encoding
	attach, listAttributes bool
}

func newComposer(c *component.Config) composer {
	return composer{
		headers: component.Parsed(c, headerNames, component.ParseRegex),
		charset: component.Parsed(c, "Input Character Set", java.Charset),
		attach:  c.Bool("Attach File"), listAttributes: c.Bool("Include All Attributes In Message"),
	}
}

func (c composer) compose(v values, f *component.FlowFile) (*mail.Msg, error) {
	m := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if err := address(m, v); err != nil {
		return nil, err
	}
	if err := c.addHeaders(m, f); err != nil {
		return nil, err
	}
	m.SetGenHeader(mail.HeaderXMailer, oneLine(v["SMTP X-Mailer Header"]))
	m.Subject(oneLine(v["Subject"]))
	text, err := c.text(v, f)
	if err != nil {
		return nil, err
	}
	mediaType, _, err := mime.ParseMediaType(v["Content Type"])
	if err != nil {
		return nil, fmt.Errorf("property \"Content Type\" gave %.80q: %w", v["Content Type"], err)
	}
	m.SetBodyString(mail.ContentType(mediaType), text)
	if c.attach {
		name, _ := f.Attribute("filename")
		written, _ := f.Attribute("mime.type")
		if mediaType, _, err = mime.ParseMediaType(written); err != nil {
			mediaType = "application/octet-stream"
		}
		m.AttachReadSeeker(oneLine(name), f.Content.Reader(), mail.WithFileContentType(mail.ContentType(mediaType)))
	}
	return m, nil
}

func address(m *mail.Msg, v values) error {
	for property, header := range map[string]mail.AddrHeader{
		"From": mail.HeaderFrom, "To": mail.HeaderTo, "CC": mail.HeaderCc, "BCC": mail.HeaderBcc,
		"Reply-To": mail.HeaderReplyTo, "mail.smtp.from": mail.HeaderEnvelopeFrom,
	} {
		text := strings.TrimSpace(v[property])
		if text == "" {
			continue
		}
		list, err := netmail.ParseAddressList(text)
		if err != nil {
			return fmt.Errorf("property %q gave %.80q, which is not addresses with commas between them: %w", property, text, err)
		}
		m.SetAddrHeaderFromMailAddress(header, list...)
	}
	if len(m.GetFrom()) == 0 {
		return errors.New(`property "From" gave no address`)
	}
	if _, err := m.GetRecipients(); err != nil {
		return fmt.Errorf("To, CC and BCC: %w", err) //nolint:staticcheck // They are names.
	}
	return nil
}

func (c composer) addHeaders(m *mail.Msg, f *component.FlowFile) error {
	if c.headers == nil {
		return nil
	}
	for name, value := range f.All() {
		matches, err := c.headers.Matches(name)
		if err != nil {
			return err
		}
		if matches && httpguts.ValidHeaderFieldName(name) && !reserved(strings.ToLower(name)) {
			m.SetGenHeader(mail.Header(name), oneLine(value))
		}
	}
	return nil
}

// reserved reports whether a header says who sends or gets a message, or how it is built.
func reserved(name string) bool {
	return strings.HasPrefix(name, "resent-") || slices.Contains([]string{
		"from", "sender", "to", "cc", "bcc", "reply-to", "return-path", "subject",
		"mime-version", "content-type", "content-transfer-encoding", "content-disposition",
	}, name)
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == '\r' || r == '\n' }), " ")
}

func (c composer) text(v values, f *component.FlowFile) (string, error) {
	var text strings.Builder
	if v.is("FlowFile Content as Message") {
		data, err := f.Content.Bytes()
		if err == nil {
			data, err = c.charset.NewDecoder().Bytes(data)
		}
		if err != nil {
			return "", err
		}
		text.Write(data)
	} else {
		text.WriteString(v["Message"])
	}
	if c.listAttributes {
		fmt.Fprintf(&text, "\n\n%s\n\nStandard FlowFile Metadata:\n\tid = '%s'\n\tentryDate = '%s'\n\tfileSize = '%d'\nFlowFile Attributes:",
			strings.Repeat("-", 50), f.ID, time.UnixMilli(f.Created).Format("Mon Jan 02 15:04:05 MST 2006"), f.Content.Size())
		for name, value := range f.All() {
			fmt.Fprintf(&text, "\n\t%s = '%s'", name, value)
		}
		text.WriteByte('\n')
	}
	return text.String(), nil
}
