import { useEffect, useRef, useState } from "react";
import { createRoot } from "react-dom/client";
import { askForAccount, getJson } from "./json.js";

function End({ onSeen }) {
  const element = useRef();
  useEffect(() => {
    const observer = new IntersectionObserver(([end]) => end.isIntersecting && onSeen());
    observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return <div ref={element} style={{ height: 1 }} />;
}

function Feed({ byButton }) {
  const [feed, setFeed] = useState({ posts: [], more: true, busy: true });
  async function load() {
    setFeed({ ...feed, busy: true });
    const { posts, more } = await getJson(`/api/posts?after=${feed.posts.length}`);
    setFeed({ posts: [...feed.posts, ...posts], more, busy: false });
  }
  useEffect(() => void load(), []);
  const next = byButton ? (
    <button className="more" onClick={load}>Load more</button>
  ) : (
    <End onSeen={load} />
  );
  return (
    <main>
      <a href="/private/settings">Settings</a>
      {feed.posts.map(({ id, title }) => (
        <article key={id} className="post" style={{ height: 400 }}>
          <h2>{title}</h2>
        </article>
      ))}
      {feed.busy ? <p>Loading…</p> : feed.more && next}
    </main>
  );
}

askForAccount();
createRoot(document.getElementById("root")).render(<Feed byButton={location.pathname === "/more"} />);
