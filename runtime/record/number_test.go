package record

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestKeptDigitsGiveTheNearestDouble(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 100_000 {
		text := []string{"", "-"}[r.IntN(2)] + strconv.FormatInt(r.Int64N(int64(math.Pow10(r.IntN(17)))), 10)
		if scale := r.IntN(16); scale > 0 {
			text += fmt.Sprintf(".%0*d", scale, r.Int64N(int64(math.Pow10(scale))))
		}
		want, _ := strconv.ParseFloat(text, 64)
		number, _ := NumberValue(text)
		double, _ := ParseText(text, Of(Double), nil)
		if math.Float64bits(number.Float64()) != math.Float64bits(want) || math.Float64bits(double.Float64()) != math.Float64bits(want) {
			t.Fatalf("%s gave %v and %v", text, number.Float64(), double.Float64())
		}
	}
}

func TestAGlanceAgreesWithAGuess(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"true", "FALSE", "e", "E", "-", "+", ".", "0", "12", "x", " ", "é", ":"}
	for range 20_000 {
		text := ""
		for range 1 + r.IntN(4) {
			text += pieces[r.IntN(len(pieces))]
		}
		if IsPlainlyString(text, nil) && Guess(text, nil).Kind() != String {
			t.Fatalf("%q is no string", text)
		}
	}
}
