// Package attributes holds the processors that work on a FlowFile's attributes
// alone, and never read its content.
//
// They have no failure relationship, so a FlowFile for which an expression
// cannot be evaluated stays in its queue, penalized, as it does in NiFi.
package attributes
