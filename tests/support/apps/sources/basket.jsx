import { useState } from "react";
import { createRoot } from "react-dom/client";

function Basket() {
  const [count, setCount] = useState(0);
  return <button onClick={() => setCount(count + 1)}>Basket ({count})</button>;
}

createRoot(document.getElementById("basket")).render(<Basket />);
