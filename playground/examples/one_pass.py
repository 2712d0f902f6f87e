from autograd import Value

w, x, b = Value(-3.0), Value(2.0), Value(6.88)
n = w * x + b
o = n.tanh()
o.backward()
print(w.grad, x.grad, b.grad)
