// Package differential compares Millrace's components with Apache NiFi's own.
//
// Under the build tag "differential", each family_*_test.go generates seeded
// cases. Every case runs through runtime/trial and through NiFi's published jars
// (see hack/nifi-mock), and the routing, content and attributes must agree,
// unless the case declares why they do not.
//
// Without the tag, and so with no Java, the tests replay the answers and the
// descriptors that such a run saved in testdata.
package differential
