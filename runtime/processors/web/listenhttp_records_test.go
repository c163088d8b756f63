package web

import (
	"net/http"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/services/csv"
	"millrace.dev/millrace/runtime/services/json"
)

func TestListenHTTPConvertsRecords(t *testing.T) {
	s := new(site).open(t, table{"record-reader": "r", "record-writer": "w"},
		componenttest.Service("r", csv.Reader, nil), componenttest.Service("w", json.Writer, nil))
	equal(t, s.post(t, nil, "a,b\n1,2,3\n"), http.StatusBadRequest)
	for _, rows := range []int{1, 100_000} {
		equal(t, s.post(t, nil, "a,b\n"+strings.Repeat("1,a longer cell\n", rows)), http.StatusOK)
		want := "[" + strings.Repeat(`,{"a":1,"b":"a longer cell"}`, rows)[1:] + "]"
		equal(t, s.Run().Contents("success"), []string{want})
	}
}
