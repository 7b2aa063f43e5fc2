package topoimpl

import (
	"fmt"
	"math"
	"testing"
)

func TestFloatSumOverflowsOnlyIfItsTotalDoes(t *testing.T) {
	const most = math.MaxFloat64
	for _, test := range []struct {
		terms []float64
		want  string // the sum, its error and the mean
	}{
		{[]float64{0.5, 2, -1}, "1.5 <nil> 0.5"},
		{[]float64{most, most, -most, -most, 5}, "5 <nil> 1"},
		{[]float64{1e308, 1e308}, "0 the aggregate s overflows a double 1e+308"},
		{[]float64{-1e308, -1e308}, "0 the aggregate s overflows a double -1e+308"},
		{[]float64{1, math.Inf(-1)}, "-Inf <nil> -Inf"},
		{[]float64{math.Inf(1), math.Inf(-1)}, "NaN <nil> NaN"},
		{[]float64{math.NaN(), 1}, "NaN <nil> NaN"},
	} {
		var halves [2]FloatSum
		for i, term := range test.terms {
			halves[i/2%2].Add(term)
		}
		halves[0].Merge(halves[1])
		sum, err := halves[0].Float64("s")
		if got := fmt.Sprint(sum, err, halves[0].Mean(int64(len(test.terms)))); got != test.want {
			t.Errorf("%v: got %s, want %s", test.terms, got, test.want)
		}
	}
}
