package main

import "testing"

func TestJudge(t *testing.T) {
	for _, c := range []struct {
		target target
		result result
		want   [3]string
	}{
		{atMost(5), result{10, 2, inSeconds}, [3]string{"5x", "at most 5x", "yes"}},
		{atMost(1.2), result{13, 10, inSeconds}, [3]string{"1.3x", "at most 1.2x", "NO"}},
		{faster(60), result{1, 1500, inSeconds}, [3]string{"1500x faster", "60x faster", "yes"}},
		{faster(2), result{2, 3, inSeconds}, [3]string{"1.5x faster", "2x faster", "NO"}},
		{faster(2.5), result{1, 3, inBytes}, [3]string{"3x fewer", "2.5x fewer", "yes"}},
		{figureAtMost(4500), result{4501, 0, inBytes}, [3]string{"", "at most 4.5 kB", "NO"}},
		{figureAtMost(0.002), result{0.001, 0, inSeconds}, [3]string{"", "at most 2 ms", "yes"}},
		{target{}, result{1, 4, inBytes}, [3]string{"0.25x", "", ""}},
	} {
		ratio, goal, holds := c.target.judge(c.result)
		if got := [3]string{ratio, goal, holds}; got != c.want {
			t.Errorf("%v against %v: got %q, want %q", c.result, c.target, got, c.want)
		}
	}
}
