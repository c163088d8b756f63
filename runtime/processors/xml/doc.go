// Package xml holds the processors that work on XML documents. None of them
// expands an entity that a document declares, or opens anything that it names.
package xml

// declaration starts each document that they write.
const declaration = `<?xml version="1.0" encoding="UTF-8"?>`
