package syntax

// An Expression is as the grammar reads it, one struct for each level of
// precedence. [Expression.Tree] gives it in the form to work with.
type Expression struct {
	Or []*conjunction `parser:"@@ ('OR' @@)*"`
}

type conjunction struct {
	And []*predicate `parser:"@@ ('AND' @@)*"`
}

type predicate struct {
	Nots  []string `parser:"@'NOT'*"`
	Value *sum     `parser:"@@"`
	Tests []*test  `parser:"@@*"`
}

type test struct {
	Operator Word          `parser:"  @('=' | '<>' | '!=' | '<=' | '>=' | '<' | '>')"`
	Right    *sum          `parser:"  @@"`
	IsNot    bool          `parser:"| 'IS' @'NOT'?"`
	Is       Word          `parser:"  ( @('NULL' | 'TRUE' | 'FALSE' | 'UNKNOWN')"`
	Distinct *sum          `parser:"  | 'DISTINCT' 'FROM' @@ )"`
	Not      bool          `parser:"| @'NOT'?"`
	Between  []*sum        `parser:"  ( 'BETWEEN' @@ 'AND' @@"`
	Query    *Query        `parser:"  | 'IN' '(' ((?= 'SELECT' | 'WITH') @@"`
	List     []*Expression `parser:"    | @@ (',' @@)*) ')'"`
	Match    Word          `parser:"  | (@'LIKE' | @'SIMILAR' 'TO')"`
	Pattern  []*sum        `parser:"    @@ ('ESCAPE' @@)? )"`
}

type sum struct {
	First     *product   `parser:"@@"`
	Operators []string   `parser:"(@('+' | '-')"`
	Rest      []*product `parser:"@@)*"`
}

// Calcite binds || as tightly as *.
type product struct {
	First     *factor   `parser:"@@"`
	Operators []string  `parser:"(@('*' | '/' | '%' | '||')"`
	Rest      []*factor `parser:"@@)*"`
}

type factor struct {
	Signs []string `parser:"@('-' | '+')*"`
	Value *primary `parser:"@@"`
	Steps []*step  `parser:"@@*"`
}

type step struct {
	Field Name        `parser:"  '.' @(Word | Quoted)"`
	Index *Expression `parser:"| '[' @@ ']'"`
}

type primary struct {
	Number   string      `parser:"  @Number"`
	Strings  []string    `parser:"| @String+"`
	Constant Word        `parser:"| @('NULL' | 'TRUE' | 'FALSE')"`
	Query    *Query      `parser:"| '(' ((?= 'SELECT' | 'WITH') @@"`
	Inner    *Expression `parser:"  | @@) ')'"`
	Exists   *Query      `parser:"| 'EXISTS' '(' @@ ')'"`
	Case     *choice     `parser:"| @@"`
	Special  *special    `parser:"| @@"`
	Call     *call       `parser:"| (?= (Word | 'LEFT' | 'RIGHT') '(') @@"`
	Name     string      `parser:"| @(Word | Quoted)"`
}

type choice struct {
	Subject *Expression `parser:"'CASE' @@?"`
	Whens   []*when     `parser:"@@+"`
	Else    *Expression `parser:"('ELSE' @@)? 'END'"`
}

type when struct {
	Values []*Expression `parser:"'WHEN' @@ (',' @@)*"`
	Then   *Expression   `parser:"'THEN' @@"`
}

// A special is a form with keywords where a call has commas.
type special struct {
	Typed    *typed    `parser:"  @@"`
	Interval *interval `parser:"| @@"`
	Cast     *cast     `parser:"| @@"`
	Trim     *trim     `parser:"| @@"`
	Position []*sum    `parser:"| 'POSITION' '(' @@ 'IN' @@ ('FROM' @@)? ')'"`
	Array    []*sum    `parser:"| 'ARRAY' '[' @@ (',' @@)* ']'"`
	Unit     *unitCall `parser:"| @@"`
}

type typed struct {
	Type Word   `parser:"@('DATE' | 'TIME' | 'TIMESTAMP')"`
	Text string `parser:"@String"`
}

type interval struct {
	Sign   string `parser:"'INTERVAL' @('-' | '+')?"`
	Amount string `parser:"@(String | Number)"`
	Unit   Word   `parser:"@Word ('(' Number ')')?"`
	To     Word   `parser:"('TO' @Word)?"`
}

type cast struct {
	Value *Expression `parser:"'CAST' '(' @@"`
	Type  Word        `parser:"'AS' @Word ('PRECISION' | @'VARYING')?"`
	Size  []string    `parser:"('(' @Number (',' @Number)? ')')? ')'"`
}

type trim struct {
	Side  Word        `parser:"'TRIM' '(' @('BOTH' | 'LEADING' | 'TRAILING')?"`
	First *Expression `parser:"@@?"`
	From  *Expression `parser:"('FROM' @@)? ')'"`
}

type unitCall struct {
	Name Word          `parser:"@('EXTRACT' | 'TIMESTAMPADD' | 'TIMESTAMPDIFF') '('"`
	Unit Word          `parser:"@Word"`
	Args []*Expression `parser:"((',' | 'FROM') @@)+ ')'"`
}

type call struct {
	Name     Word          `parser:"@(Word | 'LEFT' | 'RIGHT') '('"`
	Distinct bool          `parser:"(@'DISTINCT' | 'ALL')?"`
	Args     []*Expression `parser:"('*' | @@ ((',' | 'FROM' | 'FOR' | 'PLACING') @@)*)?"`
	Unit     Word          `parser:"('TO' @Word)? ')'"`
	Filter   *Expression   `parser:"('FILTER' '(' 'WHERE' @@ ')')?"`
	Over     *Window       `parser:"('OVER' @@)?"`
}
