import { lazy, Suspense } from "react";
import { createRoot } from "react-dom/client";
import { BrowserRouter, Link, Navigate, Route, Routes, useParams } from "react-router";
import { askForAccount } from "./json.js";
import { useJson } from "./use-json.js";

const Product = lazy(() => import("./product.jsx"));

function Products() {
  const page = Number(useParams().page ?? 1);
  const list = useJson(`/api/products?page=${page}`);
  if (!list) return <p>Loading…</p>;
  return (
    <main>
      <ul>
        {list.products.map(({ id, name }) => (
          <li key={id}>
            <Link className="product" to={`/products/${id}`}>{name}</Link>
          </li>
        ))}
      </ul>
      {list.more && <Link rel="next" to={`/page/${page + 1}`}>Next</Link>}
    </main>
  );
}

askForAccount();
createRoot(document.getElementById("root")).render(
  <BrowserRouter>
    <nav>
      <Link to="/">Shop</Link> <Link to="/private/orders">Orders</Link>
    </nav>
    <Suspense fallback={<p>Loading…</p>}>
      <Routes>
        <Route path="/" element={<Products />} />
        <Route path="/page/:page" element={<Products />} />
        <Route path="/products/:id" element={<Product />} />
        <Route path="/old" element={<Navigate to="/" replace />} />
      </Routes>
    </Suspense>
  </BrowserRouter>,
);
