package text

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
)

var characterSetProperty = component.Property{
	Name: "Character Set", Default: "UTF-8", Required: true, Validate: component.CharacterSet,
	Description: "The encoding of the content.",
}

// charset converts between content and text.
type charset struct {
	name     string
	encoding encoding.Encoding
}

func charsetOf(c *component.Config) charset {
	return charset{c.Text("Character Set"), component.Parsed(c, "Character Set", java.Charset)}
}

func (c charset) isUTF8() bool { return c.encoding == unicode.UTF8 }

func (c charset) read(content component.Content) (string, error) {
	data, err := content.Bytes()
	if err != nil && content.Size() <= component.MaxInMemory {
		return "", component.Retry(err)
	}
	if err == nil && !c.isUTF8() {
		data, err = c.encoding.NewDecoder().Bytes(data)
	}
	return string(data), err
}

func (c charset) encode(text []byte) ([]byte, error) {
	if c.isUTF8() || len(text) == 0 {
		return text, nil
	}
	data, _, err := transform.Bytes(c.encoder(), text)
	return data, err
}

func (c charset) encoder() transform.Transformer { return encoder{c.encoding.NewEncoder(), c.name} }

// encoder names the character set in its errors.
type encoder struct {
	transform.Transformer
	name string
}

func (e encoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = e.Transformer.Transform(dst, src, atEOF)
	if err != nil && !errors.Is(err, transform.ErrShortDst) && !errors.Is(err, transform.ErrShortSrc) {
		c, _ := utf8.DecodeRune(src[read:])
		err = fmt.Errorf("the result has %#U, which the Character Set %s lacks", c, e.name)
	}
	return written, read, err
}
