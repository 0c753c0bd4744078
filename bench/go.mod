module github.com/ecsql/ecsql/bench

go 1.26.0

require github.com/ecsql/ecsql v0.0.0

require github.com/paulmach/orb v0.14.0

replace github.com/ecsql/ecsql => ../
