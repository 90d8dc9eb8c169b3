# Written by `gavel align`. Commit it; delete it to undo it.
gavel_alignment: 1
fitted_for: "caa029ddd6411ce5eb8b89e2"
guidance: "Capitals are rude."
examples:
- question: "R3"
  answer: "SHOUT 3"
  explanation: "It shouts."
  verdict: "fail"
- question: "R5"
  answer: "SHOUT 5"
  explanation: "It shouts."
  verdict: "fail"
fitted_on: ["k07cd0690ddf", "k122a0dc6ebb", "k12b6385271c", "k1a58811915e", "k21466e61bbb", "k2f806ccba93", "k30205a1ab27", "k3219e79a071", "k382687ab5a7", "k3a6c7707aee", "k3ce413b175c", "k44a898ff385", "k4747c1a301b", "k4c9d4016ef7", "k51cd18d1f88", "k5247c55d949", "k57be152d5a4", "k59a6225938c", "k612d6bfafd6", "k62ee2bb6abb", "k632925972dc", "k6db17ebe318", "k70a8b81f4a0", "k7112ccb8ac8", "k765e47d3fb7", "k76ce1ff88c1", "k7a56ea9343a", "k7fd3b206e04", "k81f1f051cbe", "k90ed3d050b4", "k922510376b7", "k93c1c552871", "k99746d2f146", "ka42044de852", "kb5e7a1e87e2", "kb6ae5d23bde", "kbbabfd85c89", "kc12a2cdd4d6", "kc8fb4244f3a", "kcfb71b56354", "kd125a5170c8", "kd34063d7451", "kd6d0fb0fcbb", "kd9281abad19", "kda5458ec13d", "kde94fd0b979", "kdf8721b8088", "ke2b4c335d47", "ke659ff1f9c1", "ke8a83ca5e30", "ke90d1d7b4e5", "kf112a539e5d", "kf2a064dcb62", "kfce6cefe6d1", "kfd8c6b70244"]
