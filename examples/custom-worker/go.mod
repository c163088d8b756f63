module example.com/custom-worker

go 1.26.0

require millrace.dev/millrace v0.0.0

replace millrace.dev/millrace => ../..
