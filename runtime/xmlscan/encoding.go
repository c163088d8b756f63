package xmlscan

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"millrace.dev/millrace/runtime/java"
)

var declaredEncoding = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*<\?xml[^>]*encoding\s*=\s*["']([^"']+)`)
})

// Open returns a scanner of a document in the encoding that its byte order mark or its declaration gives.
func Open(source io.Reader) (*Scanner, error) {
	const headSize = 128
	buffered := bufio.NewReaderSize(source, headSize)
	head, err := buffered.Peek(headSize)
	if err != nil && err != io.EOF {
		return nil, err
	}
	var decoder transform.Transformer = transform.Nop
	// A declaration that reads as ASCII is not in UTF-16, whatever it says.
	if m := declaredEncoding().FindSubmatch(head); m != nil && !strings.HasPrefix(strings.ToLower(string(m[1])), "utf") {
		charset, err := java.Charset(string(m[1]))
		if err != nil {
			return nil, fmt.Errorf("line 1: %w", err)
		}
		decoder = charset.NewDecoder()
	}
	return New(transform.NewReader(buffered, unicode.BOMOverride(decoder))), nil
}
